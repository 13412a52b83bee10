"""Confirmed sends."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Literal
from weakref import WeakValueDictionary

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

log = structlog.get_logger()


@dataclass(eq=False, slots=True)
class _Unsent:
    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes]] | None = None


@dataclass
class _KeyQueue:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    unsent: dict[_Unsent, None] = field(default_factory=dict)


class Publisher:
    """Sends events, keyed by their id. Those with one topic and key keep the order of the calls.

    A call returns once all in-sync replicas have the event, and waits out a Kafka outage: put
    `asyncio.timeout` around it where someone is waiting. It raises BadInput for an event that is
    too large for its topic.
    """

    def __init__(self, cluster: Cluster, producer: AIOKafkaProducer) -> None:
        self._cluster = cluster
        self._producer = producer
        self._queues = WeakValueDictionary[tuple[Topic, bytes], _KeyQueue]()

    async def send(self, topic: Topic, event: Event) -> None:
        if isinstance(event, DeadLetter):
            await self._send_dead_letter(event)
        else:
            await self._send_event(topic, event)

    async def send_all(self, outputs: Iterable[Output]) -> None:
        await asyncio.gather(*(self.send(*output) for output in outputs))

    async def send_bytes(
        self, topic: Topic, key: bytes | None, value: bytes | None, stamp: Stamp | None = None
    ) -> None:
        """None is a tombstone. With `stamp`, the record counts as having arrived back then."""
        _check_size(topic, value)
        record = _Unsent(key, value, [(STAMP_HEADER, to_json(stamp))] if stamp else None)
        queue = self._queues.setdefault((topic, key), _KeyQueue()) if key else _KeyQueue()
        queue.unsent[record] = None
        try:
            # Whoever has the turn sends all that waits, so that a run of one key is one request.
            async with queue.turn:
                if record in queue.unsent:
                    try:
                        await self._send_in_order(topic, records := list(queue.unsent))
                    except BadInput:  # perhaps for another of them
                        await self._send_in_order(topic, records := [record])
                    for each in records:
                        queue.unsent.pop(each, None)
        finally:
            queue.unsent.pop(record, None)

    async def send_batch(
        self, topic: Topic, records: Mapping[bytes, bytes | None]
    ) -> dict[int, int]:
        """Send one value for each key. Returns the offset after the last one, by partition."""
        for value in records.values():
            _check_size(topic, value)
        sent = await self._send_in_order(topic, [_Unsent(*each) for each in records.items()])
        return {each.partition: each.offset + 1 for each in sent}

    async def _send_in_order(self, topic: Topic, records: list[_Unsent]) -> list[RecordMetadata]:
        """After a failure all are sent again, so that the last is still the last."""
        name = self._cluster.topic_name(topic)

        async def attempt() -> list[RecordMetadata]:
            send = self._producer.send
            sent = [await send(name, r.value, r.key, headers=r.headers) for r in records]
            return [await sent[0]] if len(sent) == 1 else await asyncio.gather(*sent)

        try:
            return await through_outages(attempt)
        except MessageSizeTooLargeError as error:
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


def _check_size(topic: Topic, value: bytes | None) -> None:
    if value and len(value) > topic.max_bytes:
        raise BadInput(f"{len(value):,} bytes are over the limit of {topic.max_bytes:,}")


@asynccontextmanager
async def open_publisher(
    cluster: Cluster, compression: Literal["lz4", "zstd"] = "lz4"
) -> AsyncIterator[Publisher]:
    """Every client reads lz4. zstd takes a quarter of the time, and is for our own readers."""
    async with cluster.await_connection(
        AIOKafkaProducer,
        enable_idempotence=True,
        compression_type=compression,
        max_batch_size=256_000,
        max_request_size=MAX_RECORD_BYTES + 100_000,
    ) as producer:
        yield Publisher(cluster, producer)
