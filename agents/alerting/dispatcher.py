"""Hands each alert to its routes' senders, and holds it back while its object is deleted."""

import asyncio
import time
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from agents.alerting import metrics
from agents.alerting.delivery_log import HELD, DeliveryLog
from agents.alerting.routes import Routes
from agents.alerting.sender import Sender
from schemas.alerts import Alert
from schemas.base import explain
from streams.cluster import Cluster, through_outages
from streams.follower import Follower, follow
from streams.publisher import Publisher
from streams.records import Record
from streams.topics import Topic

NAME = "alerting"


@dataclass
class Dispatcher:
    cluster: Cluster
    alerts: Follower
    verdicts: Follower
    routes: Routes
    senders: dict[str, Sender]
    deliveries: DeliveryLog
    publisher: Publisher
    _deleted: set[str] = field(default_factory=set)
    """Objects that were deleted, and have had no verdict with an open alert since."""
    _positions: dict[str, dict[str, tuple[int, int]]] = field(default_factory=dict)
    """Partition and offset, by object and alert id, of each alert that was undelivered when read.
    An alert may be held for good, so it is dropped from memory and read again if it is needed."""
    _unrouted: set[str] = field(default_factory=set)
    _holds_to_log: set[str] = field(default_factory=set)
    _reading_verdicts: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def read_backlog(self) -> None:
        """Before any verdict is read, so that the verdicts overrule the logged holds."""
        ends = await self.alerts.ends(Topic.ALERTS)
        async for records in self.alerts.poll_until(ends):
            await self._dispatch(records, self.deliveries.held)

    async def run(self) -> None:
        while True:
            await self.read_verdicts()
            await self._dispatch(await self.alerts.poll())

    async def read_verdicts(self) -> None:
        """Returns when no sender has an alert of an object that was deleted before this call."""
        async with self._reading_verdicts:
            ends = await self.verdicts.ends(Topic.VERDICTS)
            reopened: set[str] = set()
            async for records in self.verdicts.poll_until(ends):
                for record in records:
                    id = (record.key or b"").decode(errors="replace")
                    if record.is_tombstone:
                        self._hold(id)
                    elif id in self._deleted and _has_open_alert(record):
                        self._deleted.remove(id)
                        reopened.add(id)
            await through_outages(partial(self._read_again, reopened))
            metrics.UNROUTED.set(len(self._unrouted))
            # Once an object is published again, compaction removes its tombstone.
            new, self._holds_to_log = self._holds_to_log - self.deliveries.held, set()
            self.deliveries.held |= new
            await self._log(HELD, sorted(new))

    async def _dispatch(self, records: Iterable[Record], held: Container[str] = ()) -> None:
        for record in records:
            try:
                alert = Alert.model_validate(record.json())
            except ValueError as error:
                await self._reject(record, explain(error))
                continue
            owed = self.deliveries.owed(alert.alert_id, self.routes.of(alert.disciplines))
            if self.deliveries.is_done(alert.alert_id):
                continue
            positions = self._positions.setdefault(alert.id, {})
            positions[alert.alert_id] = record.partition, record.offset
            if alert.id in self._deleted or alert.alert_id in held:
                self._hold(alert.id)
                continue
            if not owed:
                self._unrouted.add(alert.alert_id)
            for route in owed:
                self.senders[route].take(alert, min(record.timestamp / 1000, time.time()))

    def _hold(self, id: str) -> None:
        self._deleted.add(id)
        self._holds_to_log.update(self._undelivered(id))
        for alert_id in self._positions.get(id, ()):
            self._unrouted.discard(alert_id)
            for sender in self.senders.values():
                sender.drop(alert_id)

    async def _read_again(self, ids: set[str]) -> None:
        wanted = {self._positions[id][each] for id in ids for each in self._undelivered(id)}
        if not wanted:
            return
        start = {(Topic.ALERTS, part): offset for part, offset in sorted(wanted, reverse=True)}
        async with follow(self.cluster, [Topic.ALERTS], start) as again:
            async for records in again.poll_until(await again.ends(Topic.ALERTS)):
                await self._dispatch(r for r in records if (r.partition, r.offset) in wanted)

    def _undelivered(self, id: str) -> list[str]:
        return [each for each in self._positions.get(id, ()) if not self.deliveries.is_done(each)]

    async def _reject(self, record: Record, reason: str) -> None:
        """Every start reads the record again, so its dead letter is logged like a delivery."""
        topic, letter = record.dead_letter(NAME, reason)
        if not self.deliveries.is_done(letter.id):
            await self.publisher.send(topic, letter)
            await self._log(topic, [letter.id])

    async def _log(self, route: str, alert_ids: list[str]) -> None:
        for delivery in self.deliveries.records(route, alert_ids, time.time()):
            await self.publisher.send(Topic.DELIVERIES, delivery)


def _has_open_alert(verdict: Record) -> bool:
    with suppress(ValueError, LookupError, TypeError):
        return bool(verdict.json()["alert"] == "open")
    return False
