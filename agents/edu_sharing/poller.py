"""Publishes a repository's nodes: all of them at first, and then those that change."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any

import structlog
from pydantic_core import to_json

from agents.edu_sharing import metrics
from agents.edu_sharing.search import Search, open_search
from agents.edu_sharing.settings import SyncSettings
from agents.edu_sharing.state import PollerState, open_state
from agents.edu_sharing.walk import Step, walk
from schemas.base import DAY_MS, epoch_ms, now_ms
from schemas.errors import BadInput
from schemas.levels import read_level
from streams.cluster import Cluster
from streams.progress import Progress, tracked
from streams.publisher import Publisher, open_publisher
from streams.tasks import until_first
from streams.topics import Topic

log = structlog.get_logger()


class Poller:
    def __init__(
        self,
        settings: SyncSettings,
        search: Search,
        state: PollerState,
        publisher: Publisher,
        progress: Progress,
    ) -> None:
        self.progress = progress
        self.outcomes = Counter[str]()
        self._settings = settings
        self._search = search
        self._state = state
        self._publisher = publisher
        self._turn = asyncio.Lock()
        self._last_glance: object = None
        day = settings.sync_since
        self._earliest = epoch_ms(datetime(day.year, day.month, day.day, tzinfo=UTC)) if day else 0

    async def follow(self) -> None:
        """Poll until cancelled. A rescan takes long, so it runs beside the polls."""

        async def repeat(work: Callable[[], Awaitable[None]]) -> None:
            while True:
                await work()
                await asyncio.sleep(self._settings.sync_seconds)

        await until_first(repeat(self.catch_up), repeat(self.rescan_if_due))

    async def catch_up(self) -> None:
        cursor = f"changes since {self._earliest}"  # an earlier `sync_since` starts anew
        lookback = round(self._settings.sync_lookback_seconds * 1000)
        since = max(self._earliest, (self._state.cursor(cursor) or 0) - lookback)
        # One small request spares reading the look-back again, which may hold a bulk import. A
        # late node changes its count, and a change its first nodes, unless those are misdated.
        glance = await self._search.newest(since)
        if glance != self._last_glance or any(node.modified > now_ms() for node in glance.nodes):
            self.progress.lag = glance.total
            await self._publish_since(since, cursor)
            self._last_glance = glance
        self.progress.lag = 0
        self.progress.idle()

    async def rescan_if_due(self) -> None:
        """Finds the nodes that were indexed very late, or made public with no change."""
        last, days = self._state.cursor("rescanned"), self._settings.sync_rescan_days
        if last is not None:
            if not days or now_ms() < last + days * DAY_MS:
                return
            await self._publish_since(
                max(self._earliest, self._state.cursor("rescan") or 0), "rescan"
            )
        async with self._turn:
            self._state.set_cursor("rescan", None)
            self._state.set_cursor("rescanned", now_ms())

    async def _publish_since(self, since: int, cursor: str) -> None:
        # The cursor stays before this moment, so neither a node that is dated in the future nor
        # a long walk can carry it past nodes that are yet to be indexed.
        started = now_ms()
        async for step in walk(self._search, since):
            async with self._turn:
                await self._publish(step)
                position = max(self._state.cursor(cursor) or 0, min(step.reached, started))
                self._state.set_cursor(cursor, position)
            self.progress.lag = max(0, self.progress.lag - len(step.nodes))
            self.progress.finished(len(step.nodes))

    async def _publish(self, step: Step) -> None:
        """Returns once Kafka has confirmed every change, and the poller's file says so."""
        nodes = [node for node in step.nodes if node.id]
        if len(nodes) < len(step.nodes):
            log.error("nodes without an id left out", count=len(step.nodes) - len(nodes))
        with self._state.changes(nodes) as events:
            sent = sum(await asyncio.gather(*map(self._send, events)))
        outcomes = Counter(
            published=sent,
            unchanged=len(nodes) - len(events),
            invalid=len(step.nodes) - len(nodes) + len(events) - sent,
            unreachable=step.unreachable,
        )
        self.outcomes += outcomes
        for outcome, count in outcomes.items():
            metrics.NODES.labels(outcome).inc(count)
        if step.unreachable:
            log.error("too many nodes with one time", time=step.reached, missed=step.unreachable)
        if sent:
            log.info("published nodes", count=sent, left=max(0, self.progress.lag - len(nodes)))

    async def _send(self, event: dict[str, Any]) -> bool:
        """An object that is not valid is sent too: it becomes a dead letter, with its reason."""
        if "editorial_score" in event:
            try:
                event["editorial_score"] = read_level(event["editorial_score"])
            except ValueError as error:
                log.warning("editorial score left out", id=event["id"], reason=str(error))
                del event["editorial_score"]
        try:
            key = str(event["id"]).encode()
            await self._publisher.send_bytes(Topic.LEARNING_OBJECTS, key, to_json(event))
        except BadInput as error:
            log.error("node left out", id=event["id"], reason=str(error))
            return False
        return True


@asynccontextmanager
async def open_poller(settings: SyncSettings, cluster: Cluster) -> AsyncIterator[Poller]:
    source = settings.sync_url, settings.sync_metadata_set, settings.sync_user
    with (
        open_state(settings.data_dir, *source, await cluster.identity()) as state,
        tracked("sync", cluster.settings.stall_seconds + settings.sync_seconds) as progress,
    ):
        async with open_search(settings) as search, open_publisher(cluster) as publisher:
            progress.consuming = True
            yield Poller(settings, search, state, publisher, progress)
