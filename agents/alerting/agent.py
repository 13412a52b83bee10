"""Binds alerting to its topics. Its only state is the log on `neutrality-deliveries`."""

import asyncio
import time

import structlog

from agents.alerting import metrics
from agents.alerting.delivery_log import DeliveryLog
from agents.alerting.dispatcher import NAME, Dispatcher
from agents.alerting.messages import Composer
from agents.alerting.pace import Pace
from agents.alerting.routes import Routes
from agents.alerting.sender import Sender
from agents.alerting.settings import AlertingSettings
from schemas.alerts import Delivery
from schemas.base import explain
from streams.cluster import Cluster
from streams.follower import follow, read_all
from streams.ownership import sole_owner
from streams.progress import tracked
from streams.publisher import open_publisher
from streams.tasks import until_first
from streams.topics import Topic

log = structlog.get_logger()


async def run(settings: AlertingSettings, cluster: Cluster) -> None:
    """Deliver alerts until cancelled."""
    routes = await asyncio.to_thread(Routes, settings)
    _announce(routes)
    with tracked(NAME, cluster.settings.stall_seconds) as progress:
        async with (
            sole_owner(cluster, NAME),
            open_publisher(cluster) as publisher,
            follow(cluster, [Topic.ALERTS], progress=progress) as alerts,
            follow(cluster, [Topic.VERDICTS]) as verdicts,
        ):
            deliveries = await _read_deliveries(cluster)
            composer = Composer(settings.language, settings.public_url)
            senders = {}
            for route, channel in routes.channels.items():
                pace = _resume(settings, deliveries, route)
                senders[route] = Sender(route, channel, composer, pace, deliveries, publisher)
            dispatcher = Dispatcher(
                cluster, alerts, verdicts, routes, senders, deliveries, publisher
            )
            # The senders start after the backlog is read, so that it makes one digest.
            await dispatcher.read_backlog()
            await dispatcher.read_verdicts()
            sending = (each.run(dispatcher.read_verdicts) for each in senders.values())
            await until_first(dispatcher.run(), *sending)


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
