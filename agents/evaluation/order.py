"""Puts an object's events in order.

The event that reached Kafka later wins, unless both state their own time and its is the older.
"""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from agents.evaluation.history import DELETED, EditorialFact, ScoreFact
from schemas.stamps import CLOCK_TOLERANCE_MS, UNKNOWN_PARTITION, Stamp

Event = TypeVar("Event", ScoreFact, EditorialFact)

_MOST_CLOCK_ERROR_MS = 3_600_000  # Kafka refuses a timestamp that is further ahead


def in_order(events: Iterable[Event]) -> list[Event]:
    """The one that wins comes last. Their stamps are freed of wrong clocks."""
    ordered: list[Event] = []
    for event in by_arrival(events):
        place = len(ordered)
        while place and event.stamp.is_older_than(ordered[place - 1].stamp):
            place -= 1
        ordered.insert(place, event)
    return ordered


def by_arrival(events: Iterable[Event]) -> list[Event]:
    """Their stamps are freed of wrong clocks."""
    corrected: list[Event] = []
    for event in sorted(
        events, key=lambda each: (each.stamp.partition, -each.stamp.offset, each.stamp)
    ):
        stamp = _corrected(event.stamp, corrected[-1].stamp if corrected else None)
        corrected.append(event if stamp == event.stamp else event._replace(stamp=stamp))
    return sorted(corrected, key=lambda each: (each.stamp[:3], each.key))


def unbeaten(scores: Sequence[ScoreFact]) -> list[ScoreFact]:
    """The latest score of each version that no later arrival beats, the present one first.

    The others state an older time than the present one. They can yet win, if an event without a
    time turns out to have come between.
    """
    found: list[ScoreFact] = []
    latest = None  # of the later arrivals, the one that is hardest to be newer than
    for score in reversed(by_arrival(scores)):
        if latest is None or latest.is_older_than(score.stamp):
            found.append(score)
        if latest is None or reach(score.stamp) > reach(latest):
            latest = score.stamp
    return [each for each in reversed(found) if each.status != DELETED]


def reach(stamp: Stamp) -> float:
    """An event beats the earlier arrivals that state a time up to this one."""
    return stamp.stated_until or float("inf")


def _corrected(stamp: Stamp, following: Stamp | None) -> Stamp:
    """`following` is the next by offset. Unlike a producer's timestamp, that is never wrong."""
    arrived = stamp.arrived_at
    if (
        following
        and following.partition == stamp.partition != UNKNOWN_PARTITION
        and 0 < arrived - following.arrived_at <= _MOST_CLOCK_ERROR_MS
    ):
        arrived = following.arrived_at
    if stamp.stated_from > arrived + CLOCK_TOLERANCE_MS:  # a clock that runs ahead says nothing
        return Stamp(arrived, stamp.partition, stamp.offset).stating_wrongly()
    stated = min(stamp.stated_from, arrived), stamp.stated_until
    return Stamp(arrived, stamp.partition, stamp.offset, *stated)
