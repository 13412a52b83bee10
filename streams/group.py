"""Reads one topic as a member of a consumer group, and commits only what is finished.

A record's way:

1. It is fetched when there is room, entered in its partition's ledger, and delivered.
2. Its worker sends the results, has them confirmed, and calls `finish`.
3. Each second, the ledgers are committed: never past an unfinished record.

At a rebalance or a stop, fetching ends, the work in hand is settled, and the ledgers are
committed and dropped. Whatever is unfinished then comes again, here or on another worker.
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

from streams.cluster import FETCHING, Cluster, through_outages
from streams.consumer_check import raise_if_broken
from streams.ledger import Commit, Ledger
from streams.progress import Progress
from streams.records import Record
from streams.tasks import until_first
from streams.topics import Topic

log = structlog.get_logger()

_COMMIT_EVERY_SECONDS = 1.0
_LAST_COMMIT_SECONDS = 5.0
_MOST_BYTES_IN_HAND = 32_000_000


@dataclass
class Tenure:
    """The time from one assignment of partitions to the next."""

    ledgers: dict[TopicPartition, Ledger] = field(default_factory=dict)
    committed: dict[TopicPartition, Commit] = field(default_factory=dict)
    records_in_hand: int = 0
    bytes_in_hand: int = 0
    freed: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] | None = None
    is_over: bool = False


class Claim(NamedTuple):
    """A fetched record. Do not start it once its tenure is over."""

    record: Record
    ledger: Ledger
    tenure: Tenure

    def finish(self) -> None:
        record, ledger, tenure = self
        ledger.finish(record.offset)
        tenure.records_in_hand -= 1
        tenure.bytes_in_hand -= len(record.value)
        tenure.freed.set()


@dataclass
class GroupReader(ConsumerRebalanceListener):  # type: ignore[misc]
    cluster: Cluster
    topic: Topic
    progress: Progress
    most_in_hand: int
    deliver: Callable[[Claim], Awaitable[None]]
    settle: Callable[[], Awaitable[None]]
    """Returns when no delivered record is being worked on any more."""
    _tenure: Tenure = field(default_factory=Tenure)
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
            self._tenure = tenure = Tenure()
            tenure.task = asyncio.create_task(self._serve(tenure, list(assigned)))

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        tenure = self._tenure
        tenure.is_over = True
        self.progress.consuming = False
        if tenure.task:
            tenure.task.cancel()
        await self.settle()
        with suppress(TimeoutError):  # what is not committed is only done again
            async with asyncio.timeout(_LAST_COMMIT_SECONDS):
                await self._commit(tenure)
        tenure.ledgers = {}

    async def _serve(self, tenure: Tenure, partitions: list[TopicPartition]) -> None:
        try:
            if partitions:
                tenure.committed = await through_outages(partial(self._committed, partitions))
            tenure.ledgers = {tp: Ledger(tenure.committed.get(tp)) for tp in partitions}
            self.progress.consuming = True
            await until_first(self._fetch(tenure), self._keep_books(tenure))
        except Exception as error:
            self._failure.set_exception(error)

    async def _committed(self, partitions: list[TopicPartition]) -> dict[TopicPartition, Commit]:
        group = self.cluster.group_name(self.progress.stage)
        async with self.cluster.connect(AIOKafkaAdminClient) as admin:
            found = await admin.list_consumer_group_offsets(group, partitions=partitions)
        return {tp: Commit(*commit) for tp, commit in found.items() if commit.offset >= 0}

    async def _fetch(self, tenure: Tenure) -> None:
        while not tenure.is_over:
            room = self.most_in_hand - tenure.records_in_hand
            if room <= 0 or tenure.bytes_in_hand > _MOST_BYTES_IN_HAND:
                tenure.freed.clear()
                await tenure.freed.wait()
                continue
            fetched = await self._consumer.getmany(timeout_ms=1000, max_records=min(room, 200))
            now = time.monotonic()
            for tp, messages in fetched.items():
                ledger = tenure.ledgers[tp]
                for message in messages:
                    if ledger.admit(message.offset, now):
                        record = Record.of(self.topic, message)
                        tenure.records_in_hand += 1
                        tenure.bytes_in_hand += len(record.value)
                        await self.deliver(Claim(record, ledger, tenure))
            await asyncio.sleep(0)  # a full buffer answers without giving way

    async def _keep_books(self, tenure: Tenure) -> None:
        ledgers = tenure.ledgers
        while True:
            await asyncio.sleep(_COMMIT_EVERY_SECONDS)
            await self._commit(tenure)
            ends = await through_outages(partial(self._consumer.end_offsets, list(ledgers)))
            self.progress.lag = sum([await self._lag(tp, ledgers[tp], ends[tp]) for tp in ledgers])
            held_since = [ledger.oldest for ledger in ledgers.values() if ledger.oldest]
            self.progress.oldest_unfinished = min(held_since, default=None)
            if not self.progress.lag:
                self.progress.idle()

    async def _lag(self, tp: TopicPartition, ledger: Ledger, end: int) -> int:
        # The position, unlike the ledger, also passes trimmed records and transaction markers.
        return ledger.lag(await self._consumer.position(tp), end)

    async def _commit(self, tenure: Tenure) -> None:
        commits = {tp: ledger.commit() for tp, ledger in tenure.ledgers.items()}
        news = {tp: each for tp, each in commits.items() if each != tenure.committed.get(tp)}
        if not news:
            return
        try:
            await self._consumer.commit(news)
        except CommitFailedError:
            log.warning("the group has moved on, so recent work may be done again")
        else:
            tenure.committed |= news
