"""Confirmed sends."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import TypeVar

import structlog
from aiokafka import AIOKafkaProducer
from aiokafka.errors import MessageSizeTooLargeError
from aiokafka.structs import RecordMetadata
from pydantic_core import to_json

from schemas.base import Event
from schemas.dead_letters import DeadLetter
from schemas.errors import BadInput
from schemas.stamps import Stamp
from streams import metrics
from streams.cluster import Cluster, through_outages
from streams.records import STAMP_HEADER, Output
from streams.topics import MAX_RECORD_BYTES, Topic

T = TypeVar("T")
log = structlog.get_logger()


class Publisher:
    """Sends events, keyed by their id.

    A call returns once all in-sync replicas have the event, and waits out a Kafka outage: put
    `asyncio.timeout` around it where someone is waiting. It raises BadInput for an event that is
    too large for its topic.
    """

    def __init__(self, cluster: Cluster, producer: AIOKafkaProducer) -> None:
        self._cluster = cluster
        self._producer = producer

    async def send(self, topic: Topic, event: Event) -> None:
        if isinstance(event, DeadLetter):
            await self._send_dead_letter(event)
        else:
            await self._send_event(topic, event)

    async def send_all(self, outputs: Iterable[Output]) -> None:
        """Send a batch at once. Events with one topic and id keep their order."""
        by_key: dict[tuple[Topic, str], list[Output]] = {}
        for output in outputs:
            by_key.setdefault((output.topic, output.event.id), []).append(output)

        async def in_order(same_key: list[Output]) -> None:
            for output in same_key:
                await self.send(*output)

        await asyncio.gather(*map(in_order, by_key.values()))

    async def send_bytes(
        self, topic: Topic, key: bytes | None, value: bytes | None, stamp: Stamp | None = None
    ) -> None:
        """None is a tombstone. With `stamp`, the record counts as having arrived back then."""
        headers = [(STAMP_HEADER, to_json(stamp))] if stamp else None

        async def attempt() -> None:
            await (await self._enqueue(topic, key, value, headers))

        await self._confirmed(topic, attempt)

    async def send_batch(
        self, topic: Topic, records: Mapping[bytes, bytes | None]
    ) -> dict[int, int]:
        """Send one value for each key. Returns the offset after the last one, by partition."""

        async def attempt() -> list[RecordMetadata]:
            sent = [await self._enqueue(topic, key, value) for key, value in records.items()]
            return await asyncio.gather(*sent)

        return {each.partition: each.offset + 1 for each in await self._confirmed(topic, attempt)}

    async def _enqueue(
        self,
        topic: Topic,
        key: bytes | None,
        value: bytes | None,
        headers: list[tuple[str, bytes]] | None = None,
    ) -> Awaitable[RecordMetadata]:
        if value and len(value) > topic.max_bytes:
            raise BadInput(f"{len(value):,} bytes are over the limit of {topic.max_bytes:,}")
        name = self._cluster.topic_name(topic)
        sent: Awaitable[RecordMetadata] = await self._producer.send(
            name, value, key, headers=headers
        )
        return sent

    async def _confirmed(self, topic: Topic, attempt: Callable[[], Awaitable[T]]) -> T:
        try:
            return await through_outages(attempt)
        except MessageSizeTooLargeError as error:
            name = self._cluster.topic_name(topic)
            raise BadInput(f"the record is too large for the topic {name}") from error

    async def _send_event(self, topic: Topic, event: Event) -> None:
        await self.send_bytes(topic, event.id.encode(), event.model_dump_json().encode())

    async def _send_dead_letter(self, letter: DeadLetter) -> None:
        try:
            await self._send_event(Topic.DEAD_LETTERS, letter)
        except BadInput:
            bare = letter.model_copy(update={"key": None, "original": None})
            await self._send_event(Topic.DEAD_LETTERS, bare)
        metrics.DEAD_LETTERS.labels(letter.stage).inc()
        log.warning("dead letter", id=letter.object_id, letter=letter.id, reason=letter.reason)


@asynccontextmanager
async def open_publisher(cluster: Cluster) -> AsyncIterator[Publisher]:
    async with cluster.connect(
        AIOKafkaProducer,
        enable_idempotence=True,
        compression_type="lz4",
        max_batch_size=256_000,
        max_request_size=MAX_RECORD_BYTES + 100_000,
    ) as producer:
        yield Publisher(cluster, producer)
