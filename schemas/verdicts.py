"""What the product concludes about a learning object."""

from typing import Literal

from schemas.base import Event, Id, Time
from schemas.levels import Level
from schemas.scored import Status

AlertState = Literal["open", "closed"]
QueueName = Literal["low", "unrated", "incomplete"]


class VerdictEvent(Event):
    """On `neutrality-verdicts`, where a deletion is a tombstone, and in the API."""

    status: Status | Literal["deleted"]
    """`deleted` occurs only in the API's list of changes."""
    level: Level | None = None
    """The rater's level for the present texts."""
    value: float | None = None
    complete: bool = False
    """Whether all the material was read and rated. If not, a harmless level is provisional."""
    unread: tuple[str, ...] = ()
    """Each cause for which some of the material was not read and rated."""
    editorial_score: Level | None = None
    """The editors' decision on the present texts, title and publisher."""
    comment: str | None = None
    """The comment on that decision."""
    decided_on: Id | None = None
    """The id that the decision was given on: this object's, or an identical copy's."""
    decided_at: Time | None = None
    alert: AlertState | None = None
    """Null if no rating of the object has called for an alert."""
    alert_id: str | None = None
    """Of the open alert. Of a group of copies, only one is on `neutrality-alerts`."""
    queue: QueueName | None = None
    """The editors' list on which the object waits, alone or in a group of copies."""
    rater: str = ""
    rule: str = ""
