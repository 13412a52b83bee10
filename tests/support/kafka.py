"""Reading, writing and waiting, for tests on the real broker."""

import asyncio
import inspect
import json
import time

from streams.follower import read_all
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


async def eventually(check, timeout=45):
    """The first true result of `check`, which may be async."""
    deadline = time.monotonic() + timeout
    while True:
        result = check()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        assert time.monotonic() < deadline, f"not true within {timeout} s"
        await asyncio.sleep(0.1)
