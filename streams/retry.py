"""The one retry policy, for the agents and the file commands."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

import structlog

from schemas.errors import BadInput, Fault, Outage

T = TypeVar("T")
log = structlog.get_logger()


def retry_after(headers: Mapping[str, str], longest: float = 900.0) -> float | None:
    """The seconds that an HTTP reply asks us to wait, if it does."""
    given, seconds = headers.get("retry-after", ""), 0.0
    with suppress(ValueError, OverflowError):
        seconds = mktime_tz(date) - time.time() if (date := parsedate_tz(given)) else float(given)
    return min(seconds, longest) if seconds > 0 else None


@dataclass
class Retrier:
    """Retries calls to one service. Share it: others' success tells a bad record from an outage."""

    tries: int = 6
    first_pause: float = 0.25
    longest_pause: float = 30.0
    _last_good_start: float = 0.0

    async def call(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Return the first result of `attempt`. This blocks for as long as an outage lasts.

        Raises BadInput once `attempt` has raised Fault `tries` times, and between each two
        another call began and succeeded. A slow call from before an outage proves nothing. Any
        other error passes through.
        """
        strikes, pause, since = 0, self.first_pause, time.monotonic()
        while True:
            at_least, started = 0.0, time.monotonic()
            try:
                result = await attempt()
            except Outage as outage:
                reason, at_least = str(outage), outage.retry_after or 0.0
            except Fault as fault:
                reason = str(fault)
                strikes += self._last_good_start > since
                if strikes >= self.tries:
                    raise BadInput(
                        f"failed {strikes} times while others passed: {fault}"
                    ) from fault
            else:
                self._last_good_start = max(self._last_good_start, started)
                return result
            since = time.monotonic()
            wait = max(at_least, random.uniform(pause / 2, pause))
            tell = log.warning if wait > 0.5 else log.debug  # a blip is no news
            tell("waiting to retry", reason=reason, seconds=round(wait, 1))
            await asyncio.sleep(wait)
            pause = min(pause * 2, self.longest_pause)
