import asyncio

import pytest

from schemas.base import Event
from schemas.errors import BadInput, UserError
from streams.cluster import Cluster
from streams.follower import follow
from streams.ownership import sole_owner
from streams.progress import tracked
from streams.publisher import open_publisher
from streams.records import Output
from streams.tasks import until_first
from streams.topics import Topic
from tests.support.kafka import events, send


async def test_a_follower_starts_at_its_offsets_and_knows_when_it_has_caught_up(cluster):
    await send(cluster, Topic.ALERTS, *({"n": n} for n in range(5)))
    with tracked("reader", 60) as progress:
        async with follow(cluster, [Topic.ALERTS], {(Topic.ALERTS, 0): 3}, progress) as follower:
            ends = await follower.ends(Topic.ALERTS)
            assert not await follower.has_reached(ends)
            records = await follower.poll(timeout=30)
            assert [record.json() for record in records] == [{"n": 3}, {"n": 4}]
            assert await follower.has_reached(ends)
            assert progress.lag == 2


async def test_a_batch_arrives_whole_and_an_oversized_message_is_refused(cluster):
    async with open_publisher(cluster) as publisher:
        await publisher.send_all(Output(Topic.SCORES, Event(id=str(n))) for n in range(500))
        with pytest.raises(BadInput, match="over the limit"):
            await publisher.send_bytes(Topic.LEARNING_OBJECTS, None, b"x" * 4_000_001)
    assert len({event["id"] for event in await events(cluster, Topic.SCORES)}) == 500


async def test_a_second_owner_is_refused_here_and_on_another_disk(cluster, tmp_path):
    elsewhere = Cluster(cluster.settings.model_copy(update={"data_dir": tmp_path / "other"}))
    async with sole_owner(cluster, "evaluation"):
        for second in (cluster, elsewhere):
            with pytest.raises(UserError, match="already running"):
                async with sole_owner(second, "evaluation"):
                    pass
    async with sole_owner(elsewhere, "evaluation"):
        pass


async def test_a_follower_closes_while_aiokafka_has_a_task_that_has_not_begun(cluster):
    async with follow(cluster, [Topic.SCORES]) as follower:
        fetcher = follower._consumer._fetcher
        close = fetcher.close

        async def close_with_a_new_task():
            fetcher._pending_tasks.add(asyncio.create_task(asyncio.sleep(60)))
            await close()

        fetcher.close = close_with_a_new_task
    assert follower._consumer._client._sync_task is None


async def test_work_that_cancels_itself_is_an_error():
    async def cancelled():
        raise asyncio.CancelledError

    with pytest.raises(RuntimeError, match="cancelled from within"):
        await until_first(cancelled(), asyncio.sleep(60))
