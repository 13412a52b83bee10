"""Alerts for editors, and the log of their deliveries."""

from typing import Literal

from schemas.base import Event, Id, Time
from schemas.levels import Level
from schemas.rated import Finding


class Alert(Event):
    """On `neutrality-alerts`. `id` is the learning object's."""

    alert_id: Id
    """The same for the same object and content, however often the alert is raised."""
    cause: Literal["low_level", "refused"]
    level: Level | None = None
    title: str = ""
    url: str = ""
    publisher: str = ""
    disciplines: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    rater: str = ""
    raised_at: Time


class Delivery(Event):
    """On `neutrality-deliveries`: one message reached one route. `id` names the route.

    The id `held` marks alerts that are held back, since their objects are deleted.
    """

    alert_ids: tuple[Id, ...]
    delivered_at: Time
    also_for: dict[str, tuple[Id, ...]] = {}
    """The other routes that are to get some of these alerts, and which ones."""
    streak: int = 0
    """How many messages the route has had in the current burst."""
