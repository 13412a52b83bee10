"""Binds evaluation to its topics."""

import asyncio
import sqlite3
import time
from contextlib import suppress

import structlog
from prometheus_client import REGISTRY

from agents.evaluation.alerts import AlertRounds
from agents.evaluation.copies.background import keep_indexed
from agents.evaluation.facts import Batch
from agents.evaluation.metrics import EvaluationCollector
from agents.evaluation.settings import EvaluationSettings
from agents.evaluation.store import totals
from agents.evaluation.store.database import reading
from agents.evaluation.store.writer import Writer, open_writer
from agents.evaluation.summary import summarise
from schemas.base import explain
from schemas.dead_letters import DeadLetter
from schemas.errors import UserError
from streams.cluster import Cluster
from streams.follower import Follower, Offsets, follow, read_all
from streams.ownership import sole_owner
from streams.progress import tracked
from streams.publisher import Publisher, open_publisher
from streams.records import Record
from streams.tasks import until_first
from streams.topics import Topic

NAME = "evaluation"
# It reads its own alerts too, so that a rebuilt store knows what has been raised.
TOPICS = (Topic.SCORES, Topic.SHADOW_SCORES, Topic.EDITORIAL_SCORES, Topic.ALERTS)

_TURN_SECONDS = 0.005
"""How long reading records may hold the event loop."""

log = structlog.get_logger()


async def run(settings: EvaluationSettings, cluster: Cluster) -> None:
    """Run until cancelled. Raises UserError if it already runs, or the store is unusable."""
    async with sole_owner(cluster, NAME), open_publisher(cluster) as publisher:
        identity = await cluster.identity()
        with tracked(NAME, cluster.settings.stall_seconds) as progress:
            while True:
                async with (
                    open_writer(settings, identity) as store,
                    follow(cluster, TOPICS, await store.offsets(), progress) as follower,
                ):
                    backlog = await follower.ends(*TOPICS)
                    await _Evaluation(settings, cluster, store, follower, publisher, backlog).run()
                log.warning("the store was deleted or replaced, and is opened again")


class _Evaluation:
    """Keeps one store file up to date, and the metrics with it."""

    def __init__(
        self,
        settings: EvaluationSettings,
        cluster: Cluster,
        store: Writer,
        follower: Follower,
        publisher: Publisher,
        backlog: Offsets,
    ) -> None:
        self._settings = settings
        self._cluster = cluster
        self._store = store
        self._follower = follower
        self._publisher = publisher
        self._backlog = backlog
        self._caught_up = False
        self._changed = asyncio.Event()
        self._collector = EvaluationCollector()
        self._dead_letters: set[tuple[str, int, int, int]] | None = None

    async def run(self) -> None:
        """Returns when the store's file is no longer the open one."""
        self._caught_up = await self._follower.has_reached(self._backlog)
        # Counts any window that is new in the settings.
        await self._store.write(Batch(), caught_up=self._caught_up)
        await self._refresh()
        REGISTRY.register(self._collector)
        try:
            indexing = keep_indexed(self._store, self._settings)
            await until_first(self._consume(), self._keep_fresh(), indexing)
        finally:
            REGISTRY.unregister(self._collector)

    async def _consume(self) -> None:
        rounds = AlertRounds(self._store, self._follower, self._publisher)
        alerts_due = False
        while not self._store.is_replaced():
            # With alerts due, only editorial scores that are already on their way are waited for.
            records = await self._follower.poll(timeout=0.005 if alerts_due else 0.5)
            batch = await self._read(records)
            alerts_due = await self._store.write(batch, caught_up=self._caught_up)
            # A backlog may hold a newer version of an object, or its alert.
            if not self._caught_up and await self._follower.has_reached(self._backlog):
                self._caught_up = True
                self._changed.set()
            if alerts_due and self._caught_up:
                await rounds.advance()
            if records:
                self._changed.set()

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
            pause = 4 * (time.monotonic() - started)
            await asyncio.sleep(min(pause, 1.5) if self._caught_up else pause)

    async def _refresh(self) -> None:
        def refresh(caught_up: bool) -> None:
            with reading(self._settings.data_dir) as db:
                self._collector.show(summarise(db, self._settings), totals.read(db), caught_up)

        try:
            await asyncio.to_thread(refresh, self._caught_up)
        except (UserError, sqlite3.DatabaseError):
            if not self._store.is_replaced():
                raise
