"""The alerting agent as a task, and what it sends."""

import asyncio
import re
from contextlib import asynccontextmanager, suppress

from agents.alerting import agent
from neutrality.settings import Settings
from streams.progress import consuming
from streams.publisher import open_publisher
from streams.topics import Topic
from tests.agents.alerting.alerts import alert
from tests.support.kafka import eventually


@asynccontextmanager
async def alerting(cluster, digest_seconds=0, **settings):
    settings = Settings(public_url="http://review.test", digest_seconds=digest_seconds, **settings)
    task = asyncio.create_task(agent.run(settings, cluster))
    try:
        await eventually(lambda: task.done() or "alerting" in consuming())
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def raise_alerts(cluster, *numbers, **fields):
    async with open_publisher(cluster) as publisher:
        for number in numbers:
            await publisher.send(Topic.ALERTS, alert(number, **fields))


def items(hook):
    return [int(n) for each in hook.messages for n in re.findall(r"id=item-(\d+)", each["message"])]


async def receives(hook, *numbers):
    await eventually(lambda: numbers[-1] in items(hook))
    assert items(hook) == list(numbers)
