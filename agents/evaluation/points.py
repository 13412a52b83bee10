"""What one object adds to the statistics."""

import json
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from agents.evaluation.standing import Standing, is_low

NO_LEVEL = -1
DAY_MS = 86_400_000


class Dimension(StrEnum):
    """A family of series. The store holds these values."""

    STATUS = "status"
    TEXT = "text"
    DISCIPLINE = "discipline"
    RATER = "rater"
    DAY = "day"
    SHADOW = "shadow"
    EDITORS = "editors"
    AUDIT = "audit"
    AUDIT_LOW = "audit_low"


class Point(NamedTuple):
    """Counts once in the series `name`, in every window that reaches back to `at`."""

    dimension: Dimension
    name: str
    at: int
    editorial: int = NO_LEVEL
    level: int = NO_LEVEL
    shadow: int = NO_LEVEL


def points_of(standing: Standing) -> Iterator[Point]:
    score = standing.score
    level = NO_LEVEL if score.level is None else score.level
    yield Point(Dimension.STATUS, score.status, score.scored_at, level=level)
    yield from _pairs(standing)
    yield from _audit(standing)
    yield from _editors(standing)


def _pairs(standing: Standing) -> Iterator[Point]:
    score, shadow, editorial = standing.score, standing.shadow, standing.editorial
    if editorial is None:
        return
    gold = editorial.rated_at, editorial.score
    for dimension, name, level in (
        (Dimension.TEXT, "verdict", score.level),
        (Dimension.TEXT, "description", score.description_level),
        (Dimension.TEXT, "full_text", score.full_text_level),
        (Dimension.RATER, f"{score.rater}\n{score.rule}", score.level),
        (Dimension.DAY, str(editorial.rated_at // DAY_MS), score.level),
        *((Dimension.DISCIPLINE, each, score.level) for each in json.loads(score.disciplines)),
    ):
        if level is not None:
            yield Point(dimension, name, *gold, level)
    if shadow and shadow.level is not None and score.level is not None:
        name = f"{shadow.rater}\n{shadow.rule}"
        yield Point(Dimension.SHADOW, name, *gold, score.level, shadow.level)


def _audit(standing: Standing) -> Iterator[Point]:
    """The latest blind score, whatever an editor said afterwards with the verdict in view."""
    audits = [each for each in standing.editorial_scores if each.origin == "audit"]
    if not audits:
        return
    audit = audits[-1]
    if standing.score.level is not None:
        yield Point(Dimension.AUDIT, "", audit.rated_at, audit.score, standing.score.level)
    if is_low(audit.score):  # an object without a level is missed too, unless it was refused
        yield Point(Dimension.AUDIT_LOW, "caught" if standing.alert else "missed", audit.rated_at)


def _editors(standing: Standing) -> Iterator[Point]:
    """The latest scores of the last two editors. A score without a name may be anyone's."""
    named = [each for each in standing.editorial_scores if each.editor]
    if others := [each for each in named if each.editor != named[-1].editor]:
        yield Point(Dimension.EDITORS, "", named[-1].rated_at, named[-1].score, others[-1].score)
