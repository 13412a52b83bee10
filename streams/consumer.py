"""Reads one topic as a member of a consumer group, and commits only what is finished.

A record's way:

1. It is fetched when there is room, noted by its partition's offset tracker, and delivered.
2. Its worker sends the results, has them confirmed, and calls `store_offset`.
3. Each second, the stored offsets are committed: never past an unfinished record.

At a rebalance or a stop, fetching ends, the work in hand is settled, and the offsets are
committed once more. Whatever is unfinished then comes again, here or on another worker.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import CommitFailedError

from streams.aiokafka_fixes import raise_if_broken
from streams.cluster import FETCHING, Cluster, through_outages
from streams.offsets import Commit, OffsetTracker
from streams.progress import Progress
from streams.records import Record
from streams.tasks import until_first
from streams.topics import Topic

log = structlog.get_logger()

_COMMIT_EVERY_SECONDS = 1.0
_LAST_COMMIT_SECONDS = 5.0
_MOST_BYTES_IN_HAND = 32_000_000


@dataclass
class Assignment:
    """This consumer's partitions and its work on them, from one rebalance to the next."""

    trackers: dict[TopicPartition, OffsetTracker] = field(default_factory=dict)
    committed: dict[TopicPartition, Commit] = field(default_factory=dict)
    records_in_hand: int = 0
    bytes_in_hand: int = 0
    freed: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] | None = None
    is_revoked: bool = False


class Fetched(NamedTuple):
    """A record in hand. Do not start it once its assignment is revoked."""

    record: Record
    tracker: OffsetTracker
    assignment: Assignment

    def store_offset(self) -> None:
        record, tracker, assignment = self
        tracker.store_offset(record.offset)
        assignment.records_in_hand -= 1
        assignment.bytes_in_hand -= len(record.value)
        assignment.freed.set()


@dataclass
class GroupConsumer(ConsumerRebalanceListener):  # type: ignore[misc]
    cluster: Cluster
    topic: Topic
    progress: Progress
    most_in_hand: int
    deliver: Callable[[Fetched], Awaitable[None]]
    settle: Callable[[], Awaitable[None]]
    """Returns when no delivered record is being worked on any more."""
    _assignment: Assignment = field(default_factory=Assignment)
    _failure: asyncio.Future[None] = field(default_factory=asyncio.Future)
    _is_leaving: bool = False

    async def run(self) -> None:
        """Read until cancelled. Raises what Kafka refuses for good."""
        drain_seconds = self.cluster.settings.drain_seconds
        async with self.cluster.connect(
            AIOKafkaConsumer,
            **FETCHING,
            **self.cluster.membership(self.progress.stage),
            rebalance_timeout_ms=int((drain_seconds + 15) * 1000),
            request_timeout_ms=int((drain_seconds + 20) * 1000),
        ) as self._consumer:
            self._consumer.subscribe([self.cluster.topic_name(self.topic)], listener=self)
            try:
                while not self._failure.done():
                    raise_if_broken(self._consumer)
                    await asyncio.wait([self._failure], timeout=1)
                self._failure.result()
            finally:
                self._is_leaving = True
                await self.on_partitions_revoked(())

    async def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        if not self._is_leaving:
            self._assignment = assignment = Assignment()
            assignment.task = asyncio.create_task(self._serve(assignment, list(assigned)))

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        assignment = self._assignment
        assignment.is_revoked = True
        self.progress.consuming = False
        if assignment.task:
            assignment.task.cancel()
        await self.settle()
        with suppress(TimeoutError):  # what is not committed is only done again
            async with asyncio.timeout(_LAST_COMMIT_SECONDS):
                await self._commit(assignment)
        assignment.trackers = {}

    async def _serve(self, assignment: Assignment, partitions: list[TopicPartition]) -> None:
        try:
            if partitions:
                assignment.committed = await through_outages(partial(self._committed, partitions))
            for tp in partitions:
                assignment.trackers[tp] = OffsetTracker(assignment.committed.get(tp))
            self.progress.consuming = True
            await until_first(self._fetch(assignment), self._commit_periodically(assignment))
        except Exception as error:
            self._failure.set_exception(error)

    async def _committed(self, partitions: list[TopicPartition]) -> dict[TopicPartition, Commit]:
        group = self.cluster.group_name(self.progress.stage)
        async with self.cluster.connect(AIOKafkaAdminClient) as admin:
            found = await admin.list_consumer_group_offsets(group, partitions=partitions)
        return {tp: Commit(*commit) for tp, commit in found.items() if commit.offset >= 0}

    async def _fetch(self, assignment: Assignment) -> None:
        while not assignment.is_revoked:
            room = self.most_in_hand - assignment.records_in_hand
            if room <= 0 or assignment.bytes_in_hand > _MOST_BYTES_IN_HAND:
                assignment.freed.clear()
                await assignment.freed.wait()
                continue
            batches = await self._consumer.getmany(timeout_ms=1000, max_records=min(room, 200))
            now = time.monotonic()
            for tp, messages in batches.items():
                tracker = assignment.trackers[tp]
                for message in messages:
                    if tracker.track(message.offset, now):
                        record = Record.of(self.topic, message)
                        assignment.records_in_hand += 1
                        assignment.bytes_in_hand += len(record.value)
                        await self.deliver(Fetched(record, tracker, assignment))
            await asyncio.sleep(0)  # a full buffer answers without giving way

    async def _commit_periodically(self, assignment: Assignment) -> None:
        trackers = assignment.trackers
        while True:
            await asyncio.sleep(_COMMIT_EVERY_SECONDS)
            await self._commit(assignment)
            ends = await through_outages(partial(self._consumer.end_offsets, list(trackers)))
            # The position, unlike the tracker, also passes trimmed records and transaction markers.
            position = self._consumer.position
            self.progress.lag = sum([trackers[tp].lag(await position(tp), ends[tp]) for tp in ends])
            held_since = [tracker.oldest for tracker in trackers.values() if tracker.oldest]
            self.progress.oldest_unfinished = min(held_since, default=None)
            if not self.progress.lag:
                self.progress.idle()

    async def _commit(self, assignment: Assignment) -> None:
        commits = {tp: tracker.commit() for tp, tracker in assignment.trackers.items()}
        news = dict(commits.items() - assignment.committed.items())
        if not news:
            return
        try:
            await self._consumer.commit(news)
        except CommitFailedError:
            log.warning("the group has moved on, so recent work may be done again")
        else:
            assignment.committed |= news
