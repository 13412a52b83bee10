"""Where workers write down what they take from the daily budget, in micro-USD."""

import asyncio
import sqlite3
import uuid
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from schemas.errors import UserError
from schemas.spending import SpendingEntry
from streams.topics import Topic

if TYPE_CHECKING:
    from streams.cluster import Cluster
    from streams.follower import Follower
    from streams.publisher import Publisher


class SpendingLog(Protocol):
    """Puts all workers' entries in one order. A worker makes one call at a time."""

    async def add(self, day: date, amount: int) -> int:
        """The day's total up to and including this entry. An amount of 0 only reads it."""


@dataclass(frozen=True)
class FileSpendingLog:
    """For the file commands that share a data folder."""

    path: Path

    async def add(self, day: date, amount: int) -> int:
        try:
            return await asyncio.to_thread(self._add, day, amount)
        except (sqlite3.Error, OSError) as error:
            raise UserError(f"Cannot keep the daily budget in {self.path}: {error}.") from error

    def _add(self, day: date, amount: int) -> int:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=30)) as db, db:
            db.execute("CREATE TABLE IF NOT EXISTS days (day TEXT PRIMARY KEY, total INTEGER)")
            [(total,)] = db.execute(
                "INSERT INTO days VALUES (?, ?)"
                " ON CONFLICT (day) DO UPDATE SET total = total + excluded.total RETURNING total",
                [day.isoformat(), amount],
            )
        return int(total)


class KafkaSpendingLog:
    """For the workers of a cluster. The topic has one partition, and so one order."""

    def __init__(self, follower: "Follower", publisher: "Publisher") -> None:
        self._follower = follower
        self._publisher = publisher
        self._totals: Counter[date] = Counter()
        self._total_after: dict[str, int] = {}

    async def add(self, day: date, amount: int) -> int:
        if not amount:
            ends = await self._follower.ends(Topic.SPENDING)
            while not await self._follower.has_reached(ends):
                await self._read()
            return self._totals[day]
        entry = SpendingEntry(id=uuid.uuid4().hex, day=day, micro_usd=amount)
        await self._publisher.send(Topic.SPENDING, entry)
        while entry.id not in self._total_after:
            await self._read()
        return self._total_after[entry.id]

    async def _read(self) -> None:
        for record in await self._follower.poll():
            with suppress(ValueError):  # whatever is no entry spends nothing
                entry = SpendingEntry.model_validate_json(record.value)
                if entry.id not in self._total_after:  # a send may be repeated
                    self._totals[entry.day] += entry.micro_usd
                    self._total_after[entry.id] = self._totals[entry.day]
        # Repeats follow their original closely, so old ids need not be kept.
        if len(self._total_after) > 20_000:
            self._total_after = dict(list(self._total_after.items())[-10_000:])


@asynccontextmanager
async def open_spending_log(
    data_dir: Path, cluster: "Cluster | None"
) -> AsyncIterator[SpendingLog]:
    if cluster is None:
        yield FileSpendingLog(data_dir / "spending.sqlite")
        return
    from streams.follower import follow
    from streams.publisher import open_publisher

    async with follow(cluster, [Topic.SPENDING]) as follower, open_publisher(cluster) as publisher:
        yield KafkaSpendingLog(follower, publisher)
