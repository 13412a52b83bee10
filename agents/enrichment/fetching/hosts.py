"""The queue in front of each host.

An object that waits here holds one of the stage's slots. Waiting keeps its text, and giving up
frees the slot for other hosts, so a queue is cut short only where `_check_queue` says so.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic

import httpx

from agents.enrichment.fetching.failure import FetchFailure
from agents.enrichment.fetching.robots import Robots
from agents.enrichment.settings import EnrichmentSettings
from schemas.enriched import FetchOutcome

_REMEMBERED_HOSTS = 1000


class Host:
    def __init__(self, settings: EnrichmentSettings, recent: "deque[Host]") -> None:
        self.robots = Robots()
        self.queued = 0
        """Objects that have a turn or wait for one."""
        self._settings = settings
        self._recent = recent
        self._turns = asyncio.Semaphore(settings.fetch_per_host)
        self._paused_until = 0.0
        self._next_page_at = 0.0
        self._answered_at = 0.0
        self._silent_since: float | None = None
        self._seconds_per_turn = 0.0

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait until the host may be asked. Raises FetchFailure if that is given up."""
        self.queued += 1
        try:
            self._check_queue(newcomer=True)
            async with self._turns:
                self._check_queue(newcomer=False)
                await self._wait_out_pause()
                started = monotonic()
                try:
                    yield
                except FetchFailure as failure:
                    self._note(started, answered=failure.outcome != FetchOutcome.TIMEOUT)
                    raise
                self._note(started, answered=True)
        finally:
            self.queued -= 1

    async def keep_crawl_delay(self) -> None:
        start = max(monotonic(), self._next_page_at, self._paused_until)
        self._next_page_at = start + self.robots.crawl_delay
        await asyncio.sleep(start - monotonic() if self.robots.crawl_delay else 0)
        await self._wait_out_pause()

    def pause(self, seconds: float) -> None:
        """Send no request for this long, for any object."""
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    async def _wait_out_pause(self) -> None:
        while (seconds := self._paused_until - monotonic()) > 0:
            if seconds > self._settings.fetch_wait_seconds:
                raise FetchFailure(FetchOutcome.RATE_LIMITED, f"paused for {seconds:.0f} s")
            await asyncio.sleep(seconds)

    def _note(self, started: float, *, answered: bool) -> None:
        now = monotonic()
        self._seconds_per_turn += (now - started - self._seconds_per_turn) / 4
        if answered:
            self._answered_at, self._silent_since = now, None
        elif self._answered_at < started:  # or else only this page hangs
            self._silent_since = self._silent_since or started

    def _check_queue(self, *, newcomer: bool) -> None:
        per_host, patience = self._settings.fetch_per_host, self._settings.fetch_wait_seconds
        if self.queued <= per_host:
            return  # these few also find out when a silent host is back
        slots = self._settings.enrichment_concurrency
        crowded = self.queued > slots / 4
        # In a bulk import from this host, hardly anyone else is waiting for a slot.
        bulk = crowded and self._recent.count(self) > len(self._recent) / 4
        if self._silent_since and (not bulk or monotonic() - self._silent_since > patience):
            raise FetchFailure(FetchOutcome.HOST_DOWN)
        queue_seconds = self.queued * self._seconds_per_turn / per_host
        if newcomer and crowded and not bulk and queue_seconds > patience:
            raise FetchFailure(FetchOutcome.HOST_BUSY)


class Hosts:
    """A host is a scheme, a name and a port, as for robots.txt."""

    def __init__(self, settings: EnrichmentSettings) -> None:
        self._settings = settings
        self._known: dict[tuple[str, bytes], Host] = {}  # the least recently used first
        self._recent: deque[Host] = deque(maxlen=settings.enrichment_concurrency)

    def of(self, url: httpx.URL) -> Host:
        origin = (url.scheme, url.netloc)
        host = self._known.pop(origin, None) or Host(self._settings, self._recent)
        if len(self._known) >= _REMEMBERED_HOSTS:
            idle = (key for key, known in self._known.items() if not known.queued)
            self._known.pop(next(idle, origin), None)
        self._known[origin] = host
        self._recent.append(host)
        return host
