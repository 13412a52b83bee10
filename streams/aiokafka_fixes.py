"""Mends two faults of aiokafka's consumer. All use of its private names is here."""

import asyncio

from aiokafka import AIOKafkaConsumer


def raise_if_broken(consumer: AIOKafkaConsumer) -> None:
    """aiokafka keeps an error of its background tasks to itself, and would sit idle for good."""
    consumer._coordinator.check_errors()
    for task in (consumer._fetcher._fetch_task, consumer._client._sync_task):
        if task.done():
            task.result()


async def stop(consumer: AIOKafkaConsumer) -> None:
    """aiokafka awaits the tasks that it cancels. If one has not begun, its cancellation escapes."""
    stopping = asyncio.ensure_future(consumer.stop())
    try:
        await asyncio.wait([stopping])
    finally:
        stopping.cancel()
    if stopping.cancelled():
        consumer._fetcher._fetch_task.cancel()
        await consumer._client.close()
    else:
        stopping.result()
