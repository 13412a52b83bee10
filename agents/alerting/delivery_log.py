"""Which alerts have reached which routes, and so what is still owed."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from schemas.alerts import Delivery
from schemas.base import from_epoch_ms

RouteIds = frozenset[str]
_NONE: RouteIds = frozenset()
_ALERTS_PER_RECORD = 1000


@dataclass
class DeliveryLog:
    latest: dict[str, Delivery] = field(default_factory=dict)
    """Each route's last delivery in the log."""
    _reached: dict[str, RouteIds] = field(default_factory=dict)
    _meant_for: dict[str, RouteIds] = field(default_factory=dict)
    _seen: set[str] = field(default_factory=set)
    _shared: dict[RouteIds, RouteIds] = field(default_factory=dict)

    def read(self, delivery: Delivery) -> None:
        """Take in the log's next record."""
        self.latest[delivery.id] = delivery
        others = {route: set(alert_ids) for route, alert_ids in delivery.also_for.items()}
        for alert_id in delivery.alert_ids:
            reached = self._reached.get(alert_id, _NONE) | {delivery.id}
            self._reached[alert_id] = self._share(reached)
            self._meant_for[alert_id] = self._share(
                reached | {route for route in others if alert_id in others[route]}
            )

    def knows(self, alert_id: str) -> bool:
        return alert_id in self._seen or alert_id in self._reached

    def address(self, alert_id: str, routes: RouteIds) -> RouteIds:
        """Those of an alert's routes that are still to get it. Each is named once per run.

        The first delivery fixes whom an alert is meant for, so a route that is added later gets
        nothing old. But it inherits what a route missed that is gone, or has a new address.
        """
        if alert_id in self._seen:
            return _NONE
        self._seen.add(alert_id)
        reached = self._reached.get(alert_id, _NONE)
        missed = self._meant_for.get(alert_id, _NONE) - reached
        owed = routes & missed if reached and missed <= routes else routes - reached
        self._meant_for[alert_id] = self._share(owed)
        return owed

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
