"""Binds evaluation to its topics."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import structlog
from prometheus_client import REGISTRY

from agents.evaluation.agreement import totals
from agents.evaluation.agreement.metrics import EvaluationCollector
from agents.evaluation.agreement.summary import summarise
from agents.evaluation.batch import Batch
from agents.evaluation.copies.background import keep_indexed
from agents.evaluation.intake import Intake, open_intake
from agents.evaluation.publishing import Publishing
from agents.evaluation.review import queue
from agents.evaluation.review.outbox import AlertRounds
from agents.evaluation.settings import EvaluationSettings
from agents.evaluation.store import cursors, state_log
from agents.evaluation.store.connection import reading
from schemas.alerts import Alert
from schemas.base import explain
from schemas.dead_letters import DeadLetter
from schemas.errors import UserError
from streams.cluster import Cluster
from streams.follower import Follower, Offsets, follow, read_all
from streams.ownership import sole_owner
from streams.progress import Progress, tracked
from streams.publisher import Publisher, open_publisher
from streams.records import Record
from streams.tasks import until_first
from streams.topics import Topic

NAME = "evaluation"
# It reads its own alerts too, in case it has died between raising one and storing that.
TOPICS = (Topic.SCORES, Topic.SHADOW_SCORES, Topic.EDITORIAL_SCORES, Topic.ALERTS)

_TURN_SECONDS = 0.005
"""How long reading records may hold the event loop."""
_BACKLOG_RECORDS = 200

log = structlog.get_logger()


async def run(settings: EvaluationSettings, cluster: Cluster) -> None:
    """Run until cancelled. Raises UserError if it already runs, or the store is unusable."""
    async with sole_owner(cluster, NAME), open_publisher(cluster) as publisher:
        identity = await cluster.identity()
        with tracked(NAME, cluster.settings.stall_seconds) as progress:
            while True:
                progress.caught_up = False
                async with open_intake(settings, identity) as intake:
                    await _Evaluation(cluster, intake, publisher, progress).run()
                log.warning("the store was deleted or replaced, and is opened again")


class _Evaluation:
    """Keeps one store file up to date, and the metrics with it."""

    def __init__(
        self, cluster: Cluster, intake: Intake, publisher: Publisher, progress: Progress
    ) -> None:
        self._settings = intake.settings
        self._cluster = cluster
        self._intake = intake
        self._store = intake.store
        self._publisher = publisher
        self._progress = progress
        self._backlog: Offsets = {}
        self._caught_up = asyncio.Event()
        self._changed = asyncio.Event()
        self._unpublished = asyncio.Event()
        self._collector = EvaluationCollector()
        self._dead_letters: set[tuple[str, int, int, int]] | None = None

    async def run(self) -> None:
        """Returns when the store's file is no longer the open one."""
        await self._write(Batch())  # counts any window that is new in the settings
        await self._refresh()
        REGISTRY.register(self._collector)
        try:
            indexing = keep_indexed(self._store, self._settings)
            await until_first(self._consume(), self._publish(), self._keep_fresh(), indexing)
        finally:
            REGISTRY.unregister(self._collector)

    async def _consume(self) -> None:
        await self._read_state_log()
        async with self._follow(*TOPICS) as follower:
            rounds = AlertRounds(self._store, follower, self._publisher)
            alerts_due = False
            while not self._store.is_replaced():
                # A backlog may hold a newer version of an object, or its alert.
                if not self._caught_up.is_set() and await follower.has_reached(self._backlog):
                    self._progress.caught_up = True
                    self._caught_up.set()
                    self._changed.set()
                if alerts_due and self._caught_up.is_set():
                    await self._record(await rounds.advance())
                # With alerts due, only editorial scores that are on their way are waited for.
                records = await follower.poll(timeout=0.005 if alerts_due else 0.5)
                alerts_due = await self._write(await self._read(records))

    async def _read_state_log(self) -> None:
        """Take in what an earlier store has logged, and this one lacks."""
        async with self._follow(Topic.STATE) as follower:
            known = await self._store.run(cursors.offsets)
            if any(known.get(place, 0) > end for place, end in self._backlog.items()):
                log.warning("the state log has lost records, and is written anew")
                await self._store.run(state_log.start_anew, self._backlog)
                return
            async for records in follower.poll_until(self._backlog):
                await self._write(await self._read(records))

    @asynccontextmanager
    async def _follow(self, *topics: Topic) -> AsyncIterator[Follower]:
        start = await self._store.run(cursors.offsets)
        async with follow(self._cluster, topics, start, self._progress) as follower:
            self._backlog = await follower.ends(*topics)
            yield follower

    async def _publish(self) -> None:
        await self._caught_up.wait()
        async with open_publisher(self._cluster, "zstd") as to_state_log:
            await Publishing(self._store, self._publisher, to_state_log).run(self._unpublished)

    async def _record(self, alerts: list[Alert]) -> None:
        raised = Batch()
        for alert in alerts:
            raised.add_alert(alert)
            log.info("alert raised", id=alert.id, cause=alert.cause, verdict=alert.level)
        if alerts:
            await self._write(raised)

    async def _write(self, batch: Batch) -> bool:
        has_more = await self._intake.write(batch, caught_up=self._caught_up.is_set())
        if batch.news:
            self._changed.set()
            self._unpublished.set()
        return has_more

    async def _read(self, records: list[Record]) -> Batch:
        batch, letters = Batch(), []
        turn_ends = time.monotonic() + _TURN_SECONDS
        for record in records:
            try:
                batch.add(record)
            except ValueError as error:
                # What is wrong on the alerts' topic is for alerting to report.
                if record.topic is not Topic.ALERTS and not await self._is_dead_letter(record):
                    letters.append(record.dead_letter(NAME, explain(error)))
            if time.monotonic() > turn_ends:
                await asyncio.sleep(0)
                turn_ends = time.monotonic() + _TURN_SECONDS
        await self._publisher.send_all(letters)
        return batch

    async def _is_dead_letter(self, record: Record) -> bool:
        """Whether an earlier run has reported this record, as after a crash or in a rebuild."""
        if record.offset >= self._backlog.get((record.topic, record.partition), 0):
            return False
        if self._dead_letters is None:
            self._dead_letters = set()
            async for found in read_all(self._cluster, Topic.DEAD_LETTERS):
                with suppress(ValueError):
                    letter = DeadLetter.model_validate_json(found.value)
                    if letter.stage == NAME:
                        known = letter.topic, letter.partition, letter.offset, letter.timestamp
                        self._dead_letters.add(known)
        place = record.topic, record.partition, record.offset, record.timestamp
        return place in self._dead_letters

    async def _keep_fresh(self) -> None:
        while True:
            with suppress(TimeoutError):  # pairs leave a window with no event too
                async with asyncio.timeout(2):
                    await self._changed.wait()
            self._changed.clear()
            started = time.monotonic()
            await self._refresh()
            # Under load, most of the processor is for the records.
            took, is_behind = time.monotonic() - started, self._progress.lag > _BACKLOG_RECORDS
            await asyncio.sleep(min(10 * took, 3) if is_behind else min(4 * took, 1.5))

    async def _refresh(self) -> None:
        def refresh(caught_up: bool) -> None:
            with reading(self._settings.data_dir) as db:
                summaries = summarise(db, self._settings)
                self._collector.show(summaries, totals.read(db), queue.lengths(db), caught_up)

        try:
            await asyncio.to_thread(refresh, self._caught_up.is_set())
        except (UserError, sqlite3.DatabaseError):
            if not self._store.is_replaced():
                raise
