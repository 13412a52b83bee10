import asyncio
import random
from collections import Counter
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.errors import InvalidSessionTimeoutError

from schemas.base import Event
from schemas.dead_letters import DeadLetter
from schemas.errors import Outage
from streams import progress, worker
from streams.cluster import Cluster
from streams.follower import read_all
from streams.publisher import Publisher, open_publisher
from streams.records import Output
from streams.retry import Retrier
from streams.runner import run_stage
from streams.stage import Stage
from streams.topics import Topic
from tests.support.kafka import events, eventually, send

SOURCE, SINK = Topic.LEARNING_OBJECTS, Topic.SCORES


class Item(Event):
    n: int = 0
    text: str = ""


def stage(work, concurrency=50):
    async def handle(item):
        return [Output(SINK, await work(item) or item)]

    return Stage("test", SOURCE, lambda r: Item.model_validate(r.json()), handle, concurrency)


async def instant(item):
    pass


@asynccontextmanager
async def running(stage, cluster, **settings):
    cluster = Cluster(cluster.settings.model_copy(update=settings))
    task = asyncio.create_task(run_stage(stage, cluster))
    try:
        yield task
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def publish(cluster, items):
    async with open_publisher(cluster) as publisher:
        await publisher.send_all(Output(SOURCE, item) for item in items)


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(worker, "Retrier", partial(Retrier, first_pause=0.01, longest_pause=0.05))


async def test_records_run_at_once_and_keep_their_order_per_id(cluster):
    running_now, overlaps, most = [], [], 0

    async def work(item):
        nonlocal most
        if item.id in running_now:  # an assert here would only make the worker try again
            overlaps.append(item.n)
        running_now.append(item.id)
        most = max(most, len(running_now))
        await asyncio.sleep(random.uniform(0.01, 0.05))
        running_now.remove(item.id)

    async with open_publisher(cluster) as publisher:
        for n in range(300):  # one id's records lie side by side, so only the worker parts them
            await publisher.send(SOURCE, Item(id=str(n // 3 % 30), n=n))
    async with running(stage(work, concurrency=10), cluster):
        results = await events(cluster, SINK, 300)
    assert (overlaps, most) == ([], 10)
    for id in range(30):
        in_order = [n for n in range(300) if n // 3 % 30 == id]
        assert [each["n"] for each in results if each["id"] == str(id)] == in_order


async def test_results_of_one_id_travel_together_and_stay_in_order_on_each_topic(
    cluster, monkeypatch
):
    async def handle(item):
        first = [Output(Topic.EDITORIAL_SCORES, item)] if item.n % 100 < 50 else []
        return [*first, Output(SINK, item)]

    async def counted(self, topic, records):
        requests[topic] += 1
        return await send_in_order(self, topic, records)

    await publish(cluster, [Item(id="one", n=n) for n in range(400)])
    requests, send_in_order = Counter(), Publisher._send_in_order
    monkeypatch.setattr(Publisher, "_send_in_order", counted)
    async with running(replace(stage(instant), handle=handle), cluster):
        assert [each["n"] for each in await events(cluster, SINK, 400)] == [*range(400)]
    firsts = [each["n"] for each in await events(cluster, Topic.EDITORIAL_SCORES)]
    assert firsts == [n for n in range(400) if n % 100 < 50]
    assert requests[SINK] < 200


async def test_an_undecodable_message_is_kept_whole_and_the_stream_goes_on(cluster):
    bad = [b"\xff\xfe not json", b"", b'{"n": 1}', b"[" * 100_000]
    await send(cluster, SOURCE, *bad, b'\xef\xbb\xbf{"id": "good"}')
    async with running(stage(instant), cluster):
        await events(cluster, Topic.DEAD_LETTERS, 4)
        assert [each["id"] for each in await events(cluster, SINK, 1)] == ["good"]
    records = [record async for record in read_all(cluster, Topic.DEAD_LETTERS)]
    letters = [DeadLetter.model_validate_json(record.value) for record in records]
    reasons = {letter.original: letter.reason for letter in letters}
    assert set(reasons) == set(bad)
    assert reasons[b'{"n": 1}'] == "id: Field required"
    assert reasons[bad[0]].startswith("not UTF-8 JSON")


async def test_an_outage_is_waited_out_with_a_full_buffer_and_shows_as_a_stall(cluster):
    is_up = False

    async def work(item):
        if not is_up:
            raise Outage("down") if item.n % 2 else ConnectionError()

    await publish(cluster, [Item(id=str(n), n=n) for n in range(600)])
    async with running(stage(work, concurrency=2), cluster, stall_seconds=2):
        await eventually(lambda: "test" in progress.stalled())
        is_up = True
        assert len(await events(cluster, SINK, 600)) == 600
        assert not progress.stalled()
    assert await events(cluster, Topic.DEAD_LETTERS) == []


async def test_a_record_that_fails_while_others_pass_becomes_a_dead_letter(cluster):
    async def work(item):
        if item.id == "poison":
            raise KeyError("odd")
        await asyncio.sleep(0.03)

    await publish(cluster, [Item(id="poison")])
    async with running(stage(work, concurrency=2), cluster):
        await publish(cluster, [Item(id=str(n)) for n in range(150)])
        [letter] = await events(cluster, Topic.DEAD_LETTERS, 1)
    assert letter["object_id"] == "poison"
    assert "KeyError('odd')" in letter["reason"]


async def test_a_result_too_large_for_kafka_becomes_a_dead_letter(cluster):
    async def work(item):
        return Item(id=item.id, text="x" * 9_000_000)

    await publish(cluster, [Item(id="large")])
    async with running(stage(work), cluster):
        [letter] = await events(cluster, Topic.DEAD_LETTERS, 1)
    assert "over the limit" in letter["reason"]


async def test_a_stop_repeats_only_the_record_that_it_cancelled(cluster):
    calls = Counter()

    async def work(item):
        calls[item.id] += 1
        if item.id == "slow" and calls["slow"] == 1:
            await asyncio.Event().wait()

    await publish(cluster, [Item(id="slow"), *(Item(id=str(n)) for n in range(99))])
    async with running(stage(work), cluster, drain_seconds=0.1):
        await events(cluster, SINK, 99)
    async with running(stage(work), cluster):
        assert len(await events(cluster, SINK, 100)) == 100
    assert [id for id, count in calls.items() if count > 1] == ["slow"]


async def test_workers_that_join_and_leave_lose_and_repeat_nothing(cluster):
    calls = Counter()

    async def work(item):
        calls[item.id] += 1
        await asyncio.sleep(random.expovariate(10))

    await publish(cluster, [Item(id=str(n)) for n in range(900)])
    async with running(stage(work, concurrency=10), cluster):
        await eventually(lambda: len(calls) > 50)
        async with running(stage(work, concurrency=10), cluster):
            await eventually(lambda: len(calls) > 500)
        assert len(await events(cluster, SINK, 900)) == 900
    assert set(calls.values()) == {1}


async def test_a_failed_send_ends_the_stage_and_is_not_committed(cluster, monkeypatch):
    async def refuse(*_):
        raise PermissionError("not allowed")

    await publish(cluster, [Item(id="a")])
    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        patch.setattr(Publisher, "send", refuse)
        await run_stage(stage(instant), cluster)
    async with running(stage(instant), cluster):
        assert [each["id"] for each in await events(cluster, SINK, 1)] == ["a"]


async def test_a_refused_group_ends_the_stage_instead_of_leaving_it_idle(cluster):
    too_long = Cluster(cluster.settings.model_copy(update={"session_seconds": 100_000}))
    with pytest.raises(InvalidSessionTimeoutError):
        await run_stage(stage(instant), too_long)


async def test_a_transactional_producer_leaves_holes_that_lose_nothing(cluster):
    name = cluster.topic_name(SOURCE)
    async with cluster.connect(AIOKafkaProducer, transactional_id=name) as producer:
        for id, keep in [("a", True), ("aborted", False), ("b", True)]:
            await producer.begin_transaction()
            await producer.send_and_wait(name, b'{"id": "%b"}' % id.encode(), partition=0)
            await (producer.commit_transaction() if keep else producer.abort_transaction())
    async with running(stage(instant), cluster):
        assert {each["id"] for each in await events(cluster, SINK, 2)} == {"a", "b"}
