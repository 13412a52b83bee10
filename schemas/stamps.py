"""What puts the events of one learning object in order. Times are epoch milliseconds."""

import re
from datetime import UTC, date, datetime, time
from typing import Annotated, NamedTuple, Self

from pydantic import BeforeValidator, TypeAdapter

from schemas.base import DAY_MS, Time, epoch_ms

UNKNOWN_PARTITION = -1
CLOCK_TOLERANCE_MS = 5000
"""A time that is further in the future comes from a wrong clock."""
_TIME: TypeAdapter[datetime] = TypeAdapter(Time)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def _read_stated_time(value: object) -> datetime | date:
    if isinstance(value, str) and _DAY.fullmatch(value):
        return date.fromisoformat(value)
    return value if type(value) is date else _TIME.validate_python(value)


StatedTime = Annotated[datetime | date, BeforeValidator(_read_stated_time)]
"""The time that an event gives itself. A date stands for the whole day (UTC)."""


class Version(NamedTuple):
    """A rough order for readers of `neutrality-scores`: the higher version is the newer one."""

    time: int = 0
    """The event's own time, or else its arrival."""
    tie_break: int = 0


class Stamp(NamedTuple):
    """When and where an event reached Kafka, and the span of time that it states, or 0 and 0."""

    arrived_at: int
    partition: int = UNKNOWN_PARTITION
    offset: int = 0
    stated_from: int = 0
    stated_until: int = 0

    def stating(self, stated: datetime | date | None) -> Self:
        if stated is None:
            return self._replace(stated_from=0, stated_until=0)
        if isinstance(stated, datetime):
            first = last = epoch_ms(stated)
        else:
            first = epoch_ms(datetime.combine(stated, time(), UTC))
            last = first + DAY_MS - 1
        return self._replace(stated_from=max(1, first), stated_until=max(1, last))

    def stating_wrongly(self) -> Self:
        """For a time that is unreadable or ahead. It orders nothing, but the event is recent."""
        return self._replace(stated_from=self.arrived_at, stated_until=0)

    @property
    def time(self) -> int:
        """The latest moment at which the event can have happened."""
        return min(self.stated_until or self.arrived_at, self.arrived_at)

    @property
    def version(self) -> Version:
        return Version(self.time, self.arrived_at)

    def is_older_than(self, other: "Stamp") -> bool:
        """Whether both state a time, and this one's lies wholly before the other's."""
        return 0 < self.stated_until < other.stated_from and other.stated_until > 0


def stamp_of_version(version: Version, scored_at: int, entered_at: int = 0) -> Stamp:
    """For an event without a stamp, as release 0.1 wrote them. It keeps the versions' order."""
    if version.time > scored_at + CLOCK_TOLERANCE_MS:
        return Stamp(scored_at, UNKNOWN_PARTITION, version.tie_break).stating_wrongly()
    stated = version.time if version.time < entered_at else 0
    return Stamp(version.time, UNKNOWN_PARTITION, version.tie_break, stated, stated)
