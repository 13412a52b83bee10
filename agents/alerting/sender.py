"""Delivers one route's alerts. Each route has its own sender, so none holds up another."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field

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
    _waiting: list[Alert] = field(default_factory=list)
    _arrived: asyncio.Event = field(default_factory=asyncio.Event)
    _failures: int = 0

    def take(self, alert: Alert, raised_at: float) -> None:
        self.pace.alert_raised(raised_at)
        self._waiting.append(alert)
        self._arrived.set()

    async def run(self) -> None:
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
                await retrier.call(self._deliver_despite_a_stop)
                continue
            self._arrived.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._arrived.wait()

    async def _deliver_despite_a_stop(self) -> None:
        """A message that was sent and not yet logged would be sent again after the restart."""
        delivery = asyncio.create_task(self._deliver())
        try:
            await asyncio.shield(delivery)
        except asyncio.CancelledError:
            with suppress(TimeoutError, Outage):
                async with asyncio.timeout(_STOP_SECONDS):
                    await delivery
            raise

    async def _deliver(self) -> None:
        alerts = list(self._waiting)
        if not await _in_thread(lambda: self._send(alerts)):
            self._failures += 1
            metrics.NOTIFICATIONS.labels(self.route, "failed").inc()
            raise Outage(f"the route {self.route} is unreachable, or refused the message")
        self._failures = 0
        self.pace.message_sent(now := time.time())
        alert_ids = [alert.alert_id for alert in alerts]
        for record in self.deliveries.records(self.route, alert_ids, now, self.pace.streak):
            await self.publisher.send(Topic.DELIVERIES, record)
        del self._waiting[: len(alerts)]
        metrics.NOTIFICATIONS.labels(self.route, "sent").inc()
        metrics.DELIVERED.labels(self.route).inc(len(alerts))
        log.info("alerts delivered", route=self.route, alerts=len(alerts), id=alerts[0].id)

    def _send(self, alerts: list[Alert]) -> bool:
        if self.channel.send(self.composer.compose(alerts, self.channel.fits)):
            return True
        # A filter may refuse the very words that raised the alert, and so block the route for good.
        try_bare = (self._failures + 1) % _BARE_AFTER_FAILURES == 0
        return try_bare and self.channel.send(self.composer.bare(alerts))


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
