"""Binds alerting to its topics. Its only state is the log on `neutrality-deliveries`."""

import asyncio
import time
from dataclasses import dataclass

import structlog

from agents.alerting import metrics
from agents.alerting.courier import Courier
from agents.alerting.ledger import Ledger
from agents.alerting.messages import Writer
from agents.alerting.pace import Pace
from agents.alerting.routes import Routes
from agents.alerting.settings import AlertingSettings
from schemas.alerts import Alert, Delivery
from schemas.base import explain
from streams.cluster import Cluster
from streams.follower import Follower, follow, read_all
from streams.ownership import sole_owner
from streams.progress import tracked
from streams.publisher import Publisher, open_publisher
from streams.records import Record
from streams.tasks import until_first
from streams.topics import Topic

log = structlog.get_logger()

NAME = "alerting"


async def run(settings: AlertingSettings, cluster: Cluster) -> None:
    """Deliver alerts until cancelled."""
    routes = await asyncio.to_thread(Routes, settings)
    _announce(routes)
    with tracked(NAME, cluster.settings.stall_seconds) as progress:
        async with (
            sole_owner(cluster, NAME),
            open_publisher(cluster) as publisher,
            follow(cluster, [Topic.ALERTS], progress=progress) as alerts,
        ):
            ledger = await _read_ledger(cluster)
            writer = Writer(settings.language, settings.public_url)
            couriers = {
                route: Courier(
                    route, channel, writer, _resume(settings, ledger, route), ledger, publisher
                )
                for route, channel in routes.channels.items()
            }
            desk = _Desk(routes, couriers, ledger, publisher)
            # The couriers start after the backlog is read, so that it makes one digest.
            backlog = await alerts.ends(Topic.ALERTS)
            while not await alerts.has_reached(backlog):
                await desk.hand_out(await alerts.poll())
            await until_first(desk.keep_up(alerts), *(each.run() for each in couriers.values()))


@dataclass
class _Desk:
    routes: Routes
    couriers: dict[str, Courier]
    ledger: Ledger
    publisher: Publisher

    async def keep_up(self, alerts: Follower) -> None:
        while True:
            await self.hand_out(await alerts.poll())

    async def hand_out(self, records: list[Record]) -> None:
        for record in records:
            try:
                alert = Alert.model_validate(record.json())
            except ValueError as error:
                await self._reject(record, explain(error))
                continue
            routes = self.routes.of(alert.disciplines)
            if not routes and not self.ledger.knows(alert.alert_id):
                metrics.UNROUTED.inc()
            for route in self.ledger.claim(alert.alert_id, routes):
                self.couriers[route].take(alert, min(record.timestamp / 1000, time.time()))

    async def _reject(self, record: Record, reason: str) -> None:
        """Every start reads the record again, so its dead letter is logged like a delivery."""
        topic, letter = record.dead_letter(NAME, reason)
        if not self.ledger.knows(letter.id):
            await self.publisher.send(topic, letter)
            for entry in self.ledger.records(topic, [letter.id], time.time()):
                await self.publisher.send(Topic.DELIVERIES, entry)


async def _read_ledger(cluster: Cluster) -> Ledger:
    ledger = Ledger()
    async for record in read_all(cluster, Topic.DELIVERIES):
        try:
            ledger.read(Delivery.model_validate(record.json()))
        except ValueError as error:
            log.warning("unreadable delivery", offset=record.offset, reason=explain(error))
    return ledger


def _resume(settings: AlertingSettings, ledger: Ledger, route: str) -> Pace:
    """A restart in the middle of a burst must not make the digests frequent again."""
    if last := ledger.latest.get(route):
        at = min(last.delivered_at.timestamp(), time.time())
        return Pace(settings.digest_seconds, last.streak, last_message=at, last_alert=at)
    return Pace(settings.digest_seconds)


def _announce(routes: Routes) -> None:
    metrics.UNROUTED.set(0)
    for route in routes.channels:
        disciplines = [name for name, ids in routes.by_discipline.items() if route in ids]
        log.info("alert route", route=route, default=route in routes.default, takes=disciplines)
    if not routes.default:
        log.warning("no default route for alerts: set NEUTRALITY_NOTIFY to get mail or chat")
