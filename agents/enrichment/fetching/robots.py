"""A host's robots.txt (RFC 9309)."""

import asyncio
from collections.abc import Awaitable, Callable
from time import monotonic

import httpx
from protego import Protego

from agents.enrichment.fetching.client import ROBOT_NAME
from agents.enrichment.fetching.download import Download
from agents.enrichment.fetching.failure import FetchFailure

MAX_CRAWL_DELAY = 5.0

_KEEP_SECONDS = 3600
_MAX_BYTES = 512_000


class Robots:
    def __init__(self) -> None:
        self.crawl_delay = 0.0
        self._rules = Protego()
        self._expires_at = 0.0
        self._reading = asyncio.Lock()

    async def refresh(self, download: Callable[[], Awaitable[Download]]) -> None:
        """Read the rules, if they are due. After a passing fault they are unknown: that raises."""
        async with self._reading:
            if monotonic() < self._expires_at:
                return
            try:
                with (await download()).body as body:
                    text = body.read(_MAX_BYTES).decode("utf-8-sig", "replace")
            except FetchFailure as failure:
                if failure.passing:
                    raise
                text = ""  # a host without the file allows everything
            self._rules = await asyncio.to_thread(Protego.parse, text) if text else Protego()
            self.crawl_delay = min(self._rules.crawl_delay(ROBOT_NAME) or 0, MAX_CRAWL_DELAY)
            self._expires_at = monotonic() + _KEEP_SECONDS

    def allow(self, url: httpx.URL) -> bool:
        return self._rules.can_fetch(str(url), ROBOT_NAME)
