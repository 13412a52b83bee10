"""Reads whole topics, for readers that keep their own offsets or rebuild their state."""

import time
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from functools import partial

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError

from streams.cluster import Cluster
from streams.errors import Outage
from streams.progress import Progress
from streams.records import Record
from streams.retry import Retrier
from streams.topics import Topic

Offsets = Mapping[tuple[Topic, int], int]
"""For each topic and partition, the offset of the next record."""


class Follower:
    """Reads all partitions of some topics, outside any consumer group. It commits nothing."""

    def __init__(
        self, cluster: Cluster, consumer: AIOKafkaConsumer, progress: Progress | None
    ) -> None:
        self._cluster = cluster
        self._consumer = consumer
        self._progress = progress
        self._retrier = Retrier(longest_pause=5)
        self._partitions: dict[tuple[Topic, int], TopicPartition] = {}
        self._in_hand = 0

    async def poll(self, timeout: float = 1.0, most: int = 1000) -> list[Record]:
        """The next records, in order per partition; none if `timeout` seconds pass first.

        Calling it again says that the records before are finished.
        """
        fetched = await self._consumer.getmany(timeout_ms=timeout * 1000, max_records=most)
        records = [
            Record(topic, tp.partition, each.offset, each.timestamp, each.key, each.value or b"")
            for tp, batch in fetched.items()
            for topic in [self._cluster.topic_named(tp.topic)]
            for each in batch
        ]
        if self._progress:
            await self._report(self._progress, len(records))
        return records

    async def ends(self, *topics: Topic) -> Offsets:
        """Ask the brokers where these topics end now. Waits out an outage."""
        wanted = {key: tp for key, tp in self._partitions.items() if key[0] in topics}
        ends = await self._retrier.call(partial(self._end_offsets, list(wanted.values())))
        return {key: ends[tp] for key, tp in wanted.items()}

    async def has_reached(self, ends: Offsets) -> bool:
        """Whether `poll` has returned every record before these offsets."""
        position = self._consumer.position
        return all([await position(self._partitions[key]) >= end for key, end in ends.items()])

    async def _end_offsets(self, partitions: list[TopicPartition]) -> dict[TopicPartition, int]:
        try:
            return dict(await self._consumer.end_offsets(partitions))
        except KafkaError as error:
            raise Outage(f"Kafka: {error!r}") from error

    async def _start(self, topics: Iterable[Topic], start: Offsets) -> None:
        for topic in topics:
            name = self._cluster.topic_name(topic)
            for partition in self._consumer.partitions_for_topic(name):
                self._partitions[topic, partition] = TopicPartition(name, partition)
        for key, tp in self._partitions.items():
            if key in start:
                self._consumer.seek(tp, start[key])

    async def _report(self, progress: Progress, fetched: int) -> None:
        if self._in_hand or not fetched:
            progress.finished(self._in_hand)
        self._in_hand = fetched
        progress.consuming = True
        progress.oldest_unfinished = time.monotonic() if fetched else None
        progress.lag = fetched + sum(
            [
                max(0, end - await self._consumer.position(tp))
                for tp in self._consumer.assignment()
                if (end := self._consumer.highwater(tp))
            ]
        )


@asynccontextmanager
async def follow(
    cluster: Cluster,
    topics: Iterable[Topic],
    start: Offsets | None = None,
    progress: Progress | None = None,
) -> AsyncIterator[Follower]:
    """Follow topics from `start`. Other partitions are read from their beginning."""
    topics = list(topics)
    async with cluster.connect(
        AIOKafkaConsumer,
        *map(cluster.topic_name, topics),
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        isolation_level="read_committed",
        max_partition_fetch_bytes=256_000,
        fetch_max_wait_ms=100,
    ) as consumer:
        follower = Follower(cluster, consumer, progress)
        await follower._start(topics, start or {})
        yield follower


async def read_all(cluster: Cluster, topic: Topic) -> AsyncIterator[Record]:
    """Every record that the topic holds now, and perhaps some that arrive meanwhile."""
    async with follow(cluster, [topic]) as follower:
        ends = await follower.ends(topic)
        while not await follower.has_reached(ends):
            for record in await follower.poll():
                yield record
