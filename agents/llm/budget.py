"""The daily budget. Amounts are in micro-USD.

Money is set aside before it is spent, so the budget holds however many workers run:

1. A worker claims a slice in the spending log that all workers share. It may use only as much of it
   as fits into the budget after the claims before it, and gives the rest back.
2. Each call reserves from that slice the most that it can cost, and then pays what it did cost.
3. A worker gives back what it has not spent. One that is killed cannot, so less is spent that day.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from agents.llm import metrics
from agents.llm.spending import SpendingLog, open_spending_log

if TYPE_CHECKING:
    from streams.cluster import Cluster

log = structlog.get_logger()

SLICES = 100
RECHECK_SECONDS = 2.0


def today() -> date:
    return datetime.now(UTC).date()


@dataclass
class Charge:
    cost: float
    """What the call is charged. It starts as the reserved amount."""


class Budget:
    def __init__(self, limit: int, spending: SpendingLog) -> None:
        self._limit = limit
        self._slice = limit // SLICES
        self._spending = spending
        self._day = today()
        self._spare = 0.0
        self._in_flight = 0
        self._turn = asyncio.Lock()
        self._paid = asyncio.Event()

    @asynccontextmanager
    async def reserve(self, most: float) -> AsyncIterator[Charge]:
        """Blocks until the budget has room for `most`, if need be until the next day."""
        async with self._turn:
            await self._wait_for(most)
            self._spare -= most
        day, charge = self._day, Charge(most)
        self._in_flight += 1
        try:
            yield charge
        finally:
            self._in_flight -= 1
            if day == self._day:
                self._spare += most - charge.cost
            self._paid.set()

    async def give_back(self) -> None:
        """Also writes down a debt, which is left if calls cost more than they reserved."""
        if amount := math.floor(self._spare):
            self._spare -= amount
            await self._add(-amount)

    async def share_surplus(self) -> None:
        """Until cancelled: keep this worker from sitting on money that another one needs."""
        spare = None
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            async with self._turn:
                if not self._in_flight and self._spare == spare:
                    await self.give_back()
                spare = self._spare

    async def _wait_for(self, amount: float) -> None:
        paused = False
        try:
            while not await self._secure(amount):
                if not self._in_flight:
                    await self.give_back()  # too little for us, but with others' it may be enough
                    if not paused:
                        log.warning(
                            "the daily budget is spent: rating waits for the next day (UTC)"
                        )
                        metrics.BUDGET_PAUSED.set(1)
                        paused = True
                with suppress(TimeoutError):
                    async with asyncio.timeout(RECHECK_SECONDS):
                        await self._paid.wait()
        finally:
            if paused:
                metrics.BUDGET_PAUSED.set(0)

    async def _secure(self, amount: float) -> bool:
        """Whether this worker holds `amount`, after claiming more if it must and can."""
        self._paid.clear()
        if self._day != today():
            self._day, self._spare = today(), 0
        if self._spare >= amount:
            return True
        left = self._limit - await self._add(0)
        needed = math.ceil(amount - self._spare)
        if 0 < needed <= left:
            # Room for as many calls again as are in flight, so that a start needs few claims.
            wanted = needed + math.ceil(amount * self._in_flight)
            claim = min(left, max(wanted, self._slice))
            too_much = min(claim, max(0, await self._add(claim) - self._limit))
            self._spare += claim - too_much
            if too_much:
                await self._add(-too_much)
        return self._spare >= amount

    async def _add(self, amount: int) -> int:
        total = await self._spending.add(self._day, amount)
        metrics.BUDGET_CLAIMED.set(total / 1e6)
        return total


@asynccontextmanager
async def open_budget(
    daily_usd: float | None, data_dir: Path, cluster: "Cluster | None"
) -> AsyncIterator[Budget | None]:
    if daily_usd is None:
        yield None
        return
    metrics.BUDGET_LIMIT.set(daily_usd)
    async with open_spending_log(data_dir, cluster) as spending:
        budget = Budget(round(daily_usd * 1e6), spending)
        sharing = asyncio.create_task(budget.share_surplus())
        try:
            yield budget
        finally:
            sharing.cancel()
            await asyncio.gather(sharing, return_exceptions=True)
            with suppress(TimeoutError):
                async with asyncio.timeout(5):
                    await budget.give_back()
