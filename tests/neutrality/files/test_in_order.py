import asyncio
from contextlib import aclosing
from itertools import count

import pytest

from neutrality.files.in_order import in_order
from tests.support.kafka import eventually


async def collect(results, into):
    async with aclosing(results):
        async for ready in results:
            into += ready


async def test_others_go_on_behind_a_slow_item_up_to_the_window(monkeypatch):
    monkeypatch.setattr("neutrality.files.in_order.WINDOW", 100)
    started, results, release = [], [], asyncio.Event()

    async def work(item):
        started.append(item)
        if item == 0:
            await release.wait()
        return item

    task = asyncio.create_task(collect(in_order(range(300), work, concurrency=4), results))
    await eventually(lambda: len(started) >= 104)
    assert (len(started), results) == (104, [])
    release.set()
    await task
    assert results == started == list(range(300))


async def test_no_more_than_the_concurrency_runs_at_once():
    running, most = set(), []

    async def work(item):
        running.add(item)
        most.append(len(running))
        await asyncio.sleep(0.02)
        running.remove(item)

    await collect(in_order(range(20), work, concurrency=3), [])
    assert max(most) == 3


@pytest.mark.parametrize("culprit", ["items", "work"])
async def test_an_error_comes_after_the_results_before_it(culprit):
    def fail_at_three(item, where):
        if (item, where) == (3, culprit):
            raise KeyError
        return item

    async def work(item):
        await asyncio.sleep(0.02 if item < 3 else 0)
        return fail_at_three(item, "work")

    results = []
    with pytest.raises(KeyError):
        await collect(in_order((fail_at_three(n, "items") for n in count()), work, 5), results)
    assert results == [0, 1, 2]
