"""Which alerts have reached which routes, and so what is still owed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from schemas.alerts import Delivery
from schemas.base import from_epoch_ms

RouteIds = frozenset[str]
_NONE: RouteIds = frozenset()
_ALERTS_PER_RECORD = 1000
HELD = "held"
"""In a route's place in the log: these alerts were held back, since their objects were deleted."""


@dataclass
class DeliveryLog:
    latest: dict[str, Delivery] = field(default_factory=dict)
    """Each route's last delivery in the log."""
    held: set[str] = field(default_factory=set)
    """The alerts that were ever held back."""
    _reached: dict[str, RouteIds] = field(default_factory=dict)
    _meant_for: dict[str, RouteIds] = field(default_factory=dict)
    _shared: dict[RouteIds, RouteIds] = field(default_factory=dict)

    def read(self, delivery: Delivery) -> None:
        """Take in the log's next record."""
        if delivery.id == HELD:
            self.held.update(delivery.alert_ids)
            return
        self.latest[delivery.id] = delivery
        self.mark_reached(delivery.id, delivery.alert_ids)
        others = {route: set(alert_ids) for route, alert_ids in delivery.also_for.items()}
        for alert_id in delivery.alert_ids:
            also_for = frozenset(route for route in others if alert_id in others[route])
            self._meant_for[alert_id] = self._share(also_for)

    def owed(self, alert_id: str, routes: RouteIds) -> RouteIds:
        """Those of an alert's routes that are still to get it.

        The first delivery fixes whom an alert is meant for, so a route that is added later gets
        nothing old. But it inherits what a route missed that is gone, or has a new address.
        """
        reached = self._reached.get(alert_id, _NONE)
        missed = self._meant_for.get(alert_id, _NONE) - reached
        owed = routes & missed if reached and missed <= routes else routes - reached
        self._meant_for[alert_id] = self._share(owed)
        return owed

    def is_done(self, alert_id: str) -> bool:
        """Whether it has reached someone, and everyone it is meant for."""
        reached = self._reached.get(alert_id)
        return reached is not None and self._meant_for[alert_id] <= reached

    def mark_reached(self, route: str, alert_ids: Iterable[str]) -> None:
        for alert_id in alert_ids:
            self._reached[alert_id] = self._share(self._reached.get(alert_id, _NONE) | {route})

    def records(
        self, route: str, alert_ids: list[str], at: float, streak: int = 0
    ) -> Iterator[Delivery]:
        """The log's records for one message: several, if it is a large digest."""
        for start in range(0, len(alert_ids), _ALERTS_PER_RECORD):
            part = alert_ids[start : start + _ALERTS_PER_RECORD]
            also_for: dict[str, list[str]] = {}
            for alert_id in part:
                for other in self._meant_for.get(alert_id, _NONE) - {route}:
                    also_for.setdefault(other, []).append(alert_id)
            yield Delivery(
                id=route,
                alert_ids=part,
                delivered_at=from_epoch_ms(round(at * 1000)),
                also_for=also_for,
                streak=streak,
            )

    def _share(self, routes: RouteIds) -> RouteIds:
        """Alerts are many and sets of routes few, so each set is kept once."""
        return self._shared.setdefault(routes, routes)
