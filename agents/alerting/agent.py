"""Binds alerting to its topics. Its only state is the log on `neutrality-deliveries`."""

import asyncio
import time
from dataclasses import dataclass

import structlog

from agents.alerting import metrics
from agents.alerting.delivery_log import DeliveryLog
from agents.alerting.messages import Composer
from agents.alerting.pace import Pace
from agents.alerting.routes import Routes
from agents.alerting.sender import Sender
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
            deliveries = await _read_deliveries(cluster)
            composer = Composer(settings.language, settings.public_url)
            senders = {
                route: Sender(
                    route,
                    channel,
                    composer,
                    _resume(settings, deliveries, route),
                    deliveries,
                    publisher,
                )
                for route, channel in routes.channels.items()
            }
            dispatcher = _Dispatcher(routes, senders, deliveries, publisher)
            # The senders start after the backlog is read, so that it makes one digest.
            backlog = await alerts.ends(Topic.ALERTS)
            while not await alerts.has_reached(backlog):
                await dispatcher.hand_out(await alerts.poll())
            await until_first(
                dispatcher.keep_up(alerts), *(each.run() for each in senders.values())
            )


@dataclass
class _Dispatcher:
    routes: Routes
    senders: dict[str, Sender]
    deliveries: DeliveryLog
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
            if not routes and not self.deliveries.knows(alert.alert_id):
                metrics.UNROUTED.inc()
            for route in self.deliveries.address(alert.alert_id, routes):
                self.senders[route].take(alert, min(record.timestamp / 1000, time.time()))

    async def _reject(self, record: Record, reason: str) -> None:
        """Every start reads the record again, so its dead letter is logged like a delivery."""
        topic, letter = record.dead_letter(NAME, reason)
        if not self.deliveries.knows(letter.id):
            await self.publisher.send(topic, letter)
            for entry in self.deliveries.records(topic, [letter.id], time.time()):
                await self.publisher.send(Topic.DELIVERIES, entry)


async def _read_deliveries(cluster: Cluster) -> DeliveryLog:
    deliveries = DeliveryLog()
    async for record in read_all(cluster, Topic.DELIVERIES):
        try:
            deliveries.read(Delivery.model_validate(record.json()))
        except ValueError as error:
            log.warning("unreadable delivery", offset=record.offset, reason=explain(error))
    return deliveries


def _resume(settings: AlertingSettings, deliveries: DeliveryLog, route: str) -> Pace:
    """A restart in the middle of a burst must not make the digests frequent again."""
    if last := deliveries.latest.get(route):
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
