"""What one object adds to the statistics: its status, and the pairs of levels and scores."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from agents.evaluation.editorial import Review
from agents.evaluation.history import History
from agents.evaluation.methods import by_each_method, first_rating, last_switch
from agents.evaluation.store.connection import Database, among, insert
from agents.evaluation.verdict import Verdict
from schemas.base import DAY_MS
from schemas.enriched import TEXT_KINDS

NO_LEVEL = -1


class Dimension(StrEnum):
    """A family of series. The store holds these values."""

    STATUS = "status"
    UNREAD = "unread"
    TEXT = "text"
    DISCIPLINE = "discipline"
    RATER = "rater"
    DAY = "day"
    SHADOW = "shadow"
    EDITORS = "editors"
    AUDIT = "audit"
    ALERT = "alert"
    AUDIT_ALERT = "audit_alert"
    SWITCH = "switch"


class Observation(NamedTuple):
    """Counts once in the series `name`, in every window that reaches back to `at`."""

    dimension: Dimension
    name: str
    at: int
    editorial: int = NO_LEVEL
    level: int = NO_LEVEL
    shadow: int = NO_LEVEL
    """Another method's level: a shadow's, or that from before a switch."""


class SpecialCase(NamedTuple):
    id: str
    title: str
    publisher: str
    level: int
    editorial: int


def replace(
    db: Database, verdicts: Mapping[int, Verdict | None], histories: Mapping[int, History]
) -> None:
    rows = [
        (key, *observation)
        for key, verdict in verdicts.items()
        if verdict
        for observation in _observations(verdict, histories[key])
    ]
    db.execute(f"DELETE FROM observations WHERE object {among(list(verdicts))}")
    insert(db, "observations", rows)


def special_cases(db: Database, offset: int = 0, limit: int = 50) -> list[SpecialCase]:
    """Pairs that are 2 levels apart or more: the widest gap first, then the newest."""
    rows = db.execute(
        f"""SELECT {", ".join(SpecialCase._fields)} FROM (
                SELECT object, level, editorial FROM observations INDEXED BY special_cases
                WHERE dimension = 'text' AND name = 'verdict' AND abs(level - editorial) >= 2
                ORDER BY abs(level - editorial) DESC, at DESC LIMIT ? OFFSET ?
            ) CROSS JOIN details USING (object) CROSS JOIN objects ON key = object""",
        (limit, offset),
    )
    return [SpecialCase(*row) for row in rows]


def _observations(verdict: Verdict, history: History) -> Iterator[Observation]:
    rating = verdict.rating
    level = NO_LEVEL if rating.level is None else rating.level
    since = first_rating(verdict).scored_at
    yield Observation(Dimension.STATUS, rating.status, since, level=level)
    for cause in rating.unread:
        yield Observation(Dimension.UNREAD, cause, since)
    if (switch := last_switch(verdict)) and switch.before.level is not None:
        name, pair = "\n".join((*switch.before.method, *rating.method)), verdict.pair
        gold = pair.given.score if pair and pair.rating is rating else NO_LEVEL
        at = switch.first.scored_at
        yield Observation(Dimension.SWITCH, name, at, gold, level, switch.before.level)
    if verdict.reviews:
        yield from _pairs(verdict, history)
        yield from _audit(verdict)
        yield from _editors(verdict)


def _pairs(verdict: Verdict, history: History) -> Iterator[Observation]:
    if not (pair := verdict.pair) or not (rating := pair.rating):
        return
    gold = pair.given.rated_at, pair.given.score
    for dimension, name, level in (
        (Dimension.TEXT, "verdict", rating.level),
        *((Dimension.TEXT, k, t.level) for k, t in zip(TEXT_KINDS, rating.texts, strict=True)),
        *((Dimension.RATER, "\n".join(r.method), r.level) for r in by_each_method(verdict, rating)),
        (Dimension.DAY, str(pair.given.rated_at // DAY_MS), rating.level),
        *((Dimension.DISCIPLINE, each, rating.level) for each in rating.disciplines),
    ):
        if level is not None:
            yield Observation(dimension, name, *gold, level)
    yield from _outcome(Dimension.ALERT, pair, verdict.alert_level)
    shadows = [each for each in history.shadow_scores if each.content == rating.content]
    if shadows and (shadow := shadows[-1]).level is not None and rating.level is not None:
        name = "\n".join(shadow.method)
        yield Observation(Dimension.SHADOW, name, *gold, rating.level, shadow.level)


def _audit(verdict: Verdict) -> Iterator[Observation]:
    if not (audit := verdict.audit) or not (rating := audit.rating):
        return
    given = audit.given
    if rating.level is not None:
        yield Observation(Dimension.AUDIT, "", given.rated_at, given.score, rating.level)
    yield from _outcome(Dimension.AUDIT_ALERT, audit, verdict.alert_level)


def _outcome(dimension: Dimension, review: Review, alert_level: int) -> Iterator[Observation]:
    """Unlike a pair, it needs no level: an object without one is missed, unless it was refused."""
    if review.rating:
        name = "alert" if review.rating.calls_for_alert(alert_level) else "silent"
        yield Observation(dimension, name, review.given.rated_at, review.given.score)


def _editors(verdict: Verdict) -> Iterator[Observation]:
    """The latest scores of the last two editors who saw one text. No name may be anyone's."""
    named = [(r.given, r.seen.content) for r in verdict.reviews if r.given.editor and r.seen]
    while named:
        last, content = named.pop()
        others = [each for each, seen in named if seen == content and each.editor != last.editor]
        if others:
            yield Observation(Dimension.EDITORS, "", last.rated_at, last.score, others[-1].score)
            return
