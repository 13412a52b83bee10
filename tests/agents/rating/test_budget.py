import asyncio
from contextlib import asynccontextmanager
from datetime import date

import pytest

from agents.llm import budget
from agents.llm.spending import FileSpendingLog, open_spending_log
from agents.rating.rater import open_rater, rate_object
from neutrality.settings import Settings
from schemas.errors import UserError
from streams.topics import Topic
from tests.agents.rating.helpers import lessons, metric, rate, rate_all
from tests.support.kafka import eventually, send
from tests.support.model_server import completion

# A reply of the test server then costs 1 USD, and a call reserves 6.
PRICES = "gpt-6-luna=0/0/10000"


@asynccontextmanager
async def workers(count, cluster=None, **settings):
    async def work(start):
        opened = open_rater(Settings(prices=PRICES, **settings), cluster)
        async with opened as rater, asyncio.TaskGroup() as group:
            for each in lessons(30, start):
                group.create_task(rate_object(rater, each))

    tasks = [asyncio.create_task(work(100 * n)) for n in range(count)]
    try:
        yield tasks
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


@pytest.mark.parametrize("through_kafka", [False, True])
async def test_the_budget_holds_for_three_workers_and_after_a_restart(
    server, cluster, through_kafka
):
    cluster = cluster if through_kafka else None
    async with workers(3, cluster, daily_budget=40):
        # The last 5 USD are less than a call must reserve.
        await eventually(lambda: server.calls.total() >= 35)
        await asyncio.sleep(0.3)
    async with workers(1, cluster, daily_budget=40, cache_megabytes=0):
        await eventually(lambda: metric("budget_paused"))
    assert server.calls.total() == 35


async def test_rating_resumes_on_the_next_day(server, monkeypatch):
    async with workers(1, daily_budget=25) as [worker]:
        await eventually(lambda: server.calls.total() == 20 and metric("budget_paused"))
        monkeypatch.setattr(budget, "today", lambda: date(2100, 1, 1))
        await worker
    assert (server.calls.total(), metric("budget_paused")) == (30, 0)


async def test_only_what_was_spent_stays_in_the_spending_log(server):
    server.script.extend(["503", "cut_off"])
    await rate_all(lessons(3), daily_budget=1000, prices=PRICES)
    spending = FileSpendingLog(Settings().data_dir / "spending.sqlite")
    assert await spending.add(budget.today(), 0) == 4_000_000


async def test_a_cached_reply_needs_no_budget(server):
    await rate()
    assert (await rate(daily_budget=0)).overall == 4


async def test_nothing_is_spent_if_the_spending_log_is_damaged(server, tmp_path):
    (tmp_path / "spending.sqlite").write_bytes(b"no database" * 100)
    with pytest.raises(UserError, match="Cannot keep the daily budget"):
        await rate(daily_budget=1, data_dir=tmp_path)
    assert not server.calls


async def test_a_repeated_claim_counts_once(cluster, tmp_path):
    claim = {"id": "a", "day": "2030-01-01", "micro_usd": 7}
    await send(
        cluster, Topic.SPENDING, claim, claim, b"junk", claim | {"id": "b", "day": "2029-12-31"}
    )
    async with open_spending_log(tmp_path, cluster) as spending:
        assert await spending.add(date(2030, 1, 1), 5) == 12


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"prompt_tokens": 900, "completion_tokens": 100, "total_tokens": 1400}, 5),
        ({"prompt_tokens": 900, "completion_tokens": 100, "total_tokens": 2900}, 20),
        ({"prompt_tokens": 900}, 6),
    ],
    ids=["thinking within the limit", "thinking past the limit", "unknown output"],
)
async def test_the_budget_holds_whatever_completion_tokens_says(server, usage, cost):
    server.outage = lambda good: completion(good, usage=usage)
    server.delay = lambda text: 0.02
    async with workers(1, daily_budget=100):
        await eventually(lambda: metric("budget_paused"))
    assert 60 <= server.calls.total() * cost <= 100


async def test_a_call_that_costs_more_than_it_reserved_is_written_down(server):
    usage = {"prompt_tokens": 900, "completion_tokens": 2000}
    server.outage = lambda good: completion(good, usage=usage)
    await rate(daily_budget=100, prices=PRICES)
    spending = FileSpendingLog(Settings().data_dir / "spending.sqlite")
    assert await spending.add(budget.today(), 0) == 20_000_000
