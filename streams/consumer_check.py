"""The one use of aiokafka's private names."""

from aiokafka import AIOKafkaConsumer


def raise_if_broken(consumer: AIOKafkaConsumer) -> None:
    """aiokafka keeps an error of its background tasks to itself, and would sit idle for good."""
    consumer._coordinator.check_errors()
    for task in (consumer._fetcher._fetch_task, consumer._client._sync_task):
        if task.done():
            task.result()
