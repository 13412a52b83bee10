"""Reading, writing and waiting, for tests on the real broker."""

import asyncio
import inspect
import json
import time

from aiokafka import TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete

from streams.follower import follow, read_all
from streams.publisher import open_publisher


async def send(cluster, topic, *messages):
    """Send dicts or bytes without a key, one after the other, as a platform might."""
    async with open_publisher(cluster) as publisher:
        for message in messages:
            value = message if isinstance(message, bytes) else json.dumps(message).encode()
            await publisher.send_bytes(topic, None, value)


async def events(cluster, topic, at_least=0, timeout=45):
    """All events on a topic, as dicts, once there are `at_least` so many."""
    found = []

    async def enough():
        found[:] = [record.json() async for record in read_all(cluster, topic)]
        return len(found) >= at_least

    await eventually(enough, timeout)
    return found


async def latest(cluster, topic):
    """What compaction leaves of a topic: each key's event, or None for a tombstone."""
    return {
        record.key.decode(): None if record.is_tombstone else record.json()
        async for record in read_all(cluster, topic)
    }


async def trim(cluster, *topics):
    """Delete every record that these topics hold."""
    async with follow(cluster, topics) as follower, cluster.connect(AIOKafkaAdminClient) as admin:
        ends = await follower.ends(*topics)
        await admin.delete_records(
            {
                TopicPartition(cluster.topic_name(topic), partition): RecordsToDelete(end)
                for (topic, partition), end in ends.items()
            }
        )


async def eventually(check, timeout=45):
    """The first true result of `check`, which may be async."""
    deadline = time.monotonic() + timeout
    while True:
        result = check()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        assert time.monotonic() < deadline, f"not true within {timeout} s"
        await asyncio.sleep(0.1)
