"""Delivers one route's alerts. Each route has its own sender, so none holds up another."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import structlog

from agents.alerting import metrics
from agents.alerting.channel import Channel
from agents.alerting.delivery_log import DeliveryLog
from agents.alerting.messages import Composer
from agents.alerting.pace import Pace
from schemas.alerts import Alert
from schemas.errors import Outage
from streams.publisher import Publisher
from streams.retry import Retrier
from streams.topics import Topic

log = structlog.get_logger()

_SEND_SECONDS = 120
_STOP_SECONDS = 5
_BARE_AFTER_FAILURES = 10


@dataclass
class Sender:
    route: str
    channel: Channel
    composer: Composer
    pace: Pace
    deliveries: DeliveryLog
    publisher: Publisher
    _waiting: dict[str, Alert] = field(default_factory=dict)
    _arrived: asyncio.Event = field(default_factory=asyncio.Event)
    _failures: int = 0

    def take(self, alert: Alert, raised_at: float) -> None:
        self.pace.alert_raised(raised_at)
        self._waiting[alert.alert_id] = alert
        self._arrived.set()

    def drop(self, alert_id: str) -> None:
        self._waiting.pop(alert_id, None)

    async def run(self, drop_deleted: Callable[[], Awaitable[None]]) -> None:
        """Deliver until cancelled. A channel that is down is waited out."""
        metrics.WAITING.labels(self.route).set_function(lambda: len(self._waiting))
        metrics.FAILURES.labels(self.route).set_function(lambda: self._failures)
        metrics.DELIVERED.labels(self.route)
        for outcome in ("sent", "failed"):
            metrics.NOTIFICATIONS.labels(self.route, outcome)
        retrier = Retrier()
        while True:
            pause = self.pace.due - time.time() if self._waiting else None
            if pause is not None and pause <= 0:
                await retrier.call(partial(self._attempt, drop_deleted))
                continue
            self._arrived.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._arrived.wait()

    async def _attempt(self, drop_deleted: Callable[[], Awaitable[None]]) -> None:
        # A filter may refuse the very words that raised the alert, and so block the route for good.
        try_bare = (self._failures + 1) % _BARE_AFTER_FAILURES == 0
        for is_bare in (False, True) if try_bare else (False,):
            await drop_deleted()
            if not self._waiting or await self._deliver_despite_a_stop(is_bare):
                self._failures = 0
                return
        self._failures += 1
        metrics.NOTIFICATIONS.labels(self.route, "failed").inc()
        raise Outage(f"the route {self.route} is unreachable, or refused the message")

    async def _deliver_despite_a_stop(self, is_bare: bool) -> bool:
        """A message that was sent and not yet logged would be sent again after the restart."""
        delivery = asyncio.create_task(self._deliver(list(self._waiting.values()), is_bare))
        try:
            return await asyncio.shield(delivery)
        except asyncio.CancelledError:
            with suppress(TimeoutError):
                async with asyncio.timeout(_STOP_SECONDS):
                    await delivery
            raise

    async def _deliver(self, alerts: list[Alert], is_bare: bool) -> bool:
        compose = partial(self.composer.compose, fits=self.channel.fits)
        write = self.composer.bare if is_bare else compose
        if not await _in_thread(lambda: self.channel.send(write(alerts))):
            return False
        self.pace.message_sent(now := time.time())
        alert_ids = [alert.alert_id for alert in alerts]
        for record in self.deliveries.records(self.route, alert_ids, now, self.pace.streak):
            await self.publisher.send(Topic.DELIVERIES, record)
        self.deliveries.mark_reached(self.route, alert_ids)
        for alert_id in alert_ids:
            self.drop(alert_id)
        metrics.NOTIFICATIONS.labels(self.route, "sent").inc()
        metrics.DELIVERED.labels(self.route).inc(len(alerts))
        log.info("alerts delivered", route=self.route, alerts=len(alerts), id=alerts[0].id)
        return True


async def _in_thread(send: Callable[[], bool]) -> bool:
    """On a thread of its own: one that hangs must neither fill a pool nor delay the exit."""
    result: Future[bool] = Future()
    result.set_running_or_notify_cancel()
    threading.Thread(target=lambda: result.set_result(send()), daemon=True).start()
    try:
        async with asyncio.timeout(_SEND_SECONDS):
            return await asyncio.wrap_future(result)
    except TimeoutError:
        return False
