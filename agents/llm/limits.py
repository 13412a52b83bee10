"""Adapts the number of calls in flight to what the server takes."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agents.llm.errors import Busy, TimedOut
from schemas.errors import Outage

GROWTH = 0.1
"""Added to the limit by each reply, so that it doubles in seven rounds of calls."""


class Throttle:
    """Starts at `most` calls, halves when the server is busy or slow, and grows with each reply.

    `Retry-After` holds back every call, not only the one that got it.
    """

    def __init__(self, most: int) -> None:
        self.limit = float(most)
        self._most = most
        self._in_flight = 0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()
        self._resume_at = 0.0
        self._cuts = 0
        self._replied = True

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        await self._enter()
        cuts = self._cuts
        try:
            yield
        except (Outage, TimedOut) as error:
            if isinstance(error, Outage) and error.retry_after:
                self._resume_at = max(self._resume_at, time.monotonic() + error.retry_after)
            # One cut for a whole burst of errors. And none while nothing gets through: that is
            # an outage, after which the server takes as much as before.
            if isinstance(error, Busy | TimedOut) and cuts == self._cuts and self._replied:
                self.limit = max(1, min(self.limit, self._in_flight) / 2)
                self._cuts += 1
                self._replied = False
            raise
        else:
            self.limit = min(self._most, self.limit + GROWTH)
            self._replied = True
        finally:
            self._in_flight -= 1
            self._freed.set()

    async def _enter(self) -> None:
        async with self._queue:
            while True:
                if (pause := self._resume_at - time.monotonic()) > 0:
                    await asyncio.sleep(pause)
                elif self._in_flight + 1 > self.limit:
                    self._freed.clear()
                    await self._freed.wait()
                else:
                    self._in_flight += 1
                    return
