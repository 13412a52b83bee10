"""Reads whole topics, for readers that keep their own offsets or rebuild their state."""

import time
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from functools import partial

from aiokafka import AIOKafkaConsumer, TopicPartition

from streams.aiokafka_fixes import raise_if_broken
from streams.cluster import FETCHING, Cluster, through_outages
from streams.progress import Progress
from streams.records import Record
from streams.topics import Topic

Offsets = Mapping[tuple[Topic, int], int]
"""For each topic and partition, the offset of the next record."""


class Follower:
    """Reads all partitions of some topics, outside any consumer group. It commits nothing."""

    def __init__(
        self,
        cluster: Cluster,
        consumer: AIOKafkaConsumer,
        asker: AIOKafkaConsumer,
        progress: Progress | None,
    ) -> None:
        self._cluster = cluster
        self._consumer = consumer
        self._asker = asker  # on the consumer's connection, a question waits behind its long poll
        self._progress = progress
        self._partitions: dict[tuple[Topic, int], TopicPartition] = {}
        self._in_hand = 0

    async def poll(self, timeout: float = 1.0, most: int = 1000) -> list[Record]:
        """The next records, in order per partition; none if `timeout` seconds pass first.

        Calling it again says that the records before are finished.
        """
        raise_if_broken(self._consumer)
        fetched = await self._consumer.getmany(timeout_ms=timeout * 1000, max_records=most)
        records = [
            Record.of(self._cluster.topic_named(tp.topic), message)
            for tp, batch in fetched.items()
            for message in batch
        ]
        if self._progress:
            await self._report(self._progress, len(records))
        return records

    async def ends(self, *topics: Topic) -> Offsets:
        """Ask the brokers where these topics end now. Waits out an outage."""
        wanted = {key: tp for key, tp in self._partitions.items() if key[0] in topics}
        ends = await through_outages(partial(self._asker.end_offsets, list(wanted.values())))
        return {key: ends[tp] for key, tp in wanted.items()}

    async def has_reached(self, ends: Offsets) -> bool:
        """Whether `poll` has returned every record before these offsets."""
        position = self._consumer.position
        return all([await position(self._partitions[key]) >= end for key, end in ends.items()])

    async def poll_until(self, ends: Offsets) -> AsyncIterator[list[Record]]:
        """Each poll's records, until all before these offsets have come. Some may be later ones."""
        while not await self.has_reached(ends):
            yield await self.poll()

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
    async with (
        cluster.await_connection(
            AIOKafkaConsumer,
            *map(cluster.topic_name, topics),
            **FETCHING,
        ) as consumer,
        cluster.await_connection(AIOKafkaConsumer, **FETCHING) as asker,
    ):
        follower = Follower(cluster, consumer, asker, progress)
        await follower._start(topics, start or {})
        yield follower


async def read_all(cluster: Cluster, topic: Topic) -> AsyncIterator[Record]:
    """Every record that the topic holds now, and perhaps some that arrive meanwhile."""
    async with follow(cluster, [topic]) as follower:
        async for records in follower.poll_until(await follower.ends(topic)):
            for record in records:
                yield record
