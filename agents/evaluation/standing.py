"""Where an object stands, given its facts: its score, its editorial score and its alert."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from agents.evaluation.facts import DELETED, EditorialFact, History, ScoreFact
from schemas.levels import ALERT_LEVEL

Cause = Literal["low_level", "refused"]
QueueName = Literal["low", "unrated"]


@dataclass(frozen=True)
class Standing:
    score: ScoreFact
    shadow: ScoreFact | None
    """The latest shadow score, if it is of the same texts."""
    editorial_scores: list[EditorialFact]
    """Oldest first. The last one counts, whoever gave it."""
    judged: bool
    """Whether an editor has scored these very texts."""

    @property
    def editorial(self) -> EditorialFact | None:
        return self.editorial_scores[-1] if self.editorial_scores else None

    @property
    def alert(self) -> Literal["open", "closed"] | None:
        if not cause_of(self.score.level, self.score.refused):
            return None
        return "closed" if self.judged else "open"

    @property
    def queue(self) -> QueueName | None:
        """The editors' list that the object is on."""
        if self.judged:
            return None
        if is_low(self.score.level):
            return "low"
        unrated = self.score.refused or self.score.status == "insufficient_evidence"
        return "unrated" if unrated else None

    @property
    def rank(self) -> tuple[int, float]:
        """Its place on that list, least first. Refusals come before a lack of evidence."""
        level, value = self.score.level or 0, self.score.value or 0
        return (level if self.queue == "low" else -1 - self.score.refused), value


def standing_of(history: History) -> Standing | None:
    """None for an object that is deleted, or has no score yet."""
    score = max(history.scores, default=None)
    if score is None or score.status == DELETED:
        return None
    shadow = max(history.shadow_scores, default=None)
    editorial_scores = without_repeats(history.editorial_scores)
    versions = sorted(each for each in history.scores if each.status != DELETED)
    seen = (each.content or _seen_by(each, versions).content for each in editorial_scores)
    return Standing(
        score,
        shadow if shadow and shadow.content == score.content else None,
        editorial_scores,
        judged=score.content in seen,
    )


def without_repeats(editorial_scores: Iterable[EditorialFact]) -> list[EditorialFact]:
    """Oldest first, without the scores that a republished object brought again, unchanged."""
    kept, embedded = [], None
    for each in sorted(editorial_scores):
        if each.origin == "object":
            if each.score == embedded:
                continue
            embedded = each.score
        kept.append(each)
    return kept


def is_low(level: int | None) -> bool:
    return level is not None and level <= ALERT_LEVEL


def cause_of(level: int | None, refused: bool) -> Cause | None:
    """Why a score calls for an alert, if it does."""
    if is_low(level):
        return "low_level"
    return "refused" if refused else None


def alert_id(object_id: str, content: str) -> str:
    return hashlib.sha256(f"{content}\n{object_id}".encode()).hexdigest()[:32]


def _seen_by(editorial: EditorialFact, versions: list[ScoreFact]) -> ScoreFact:
    """The version that an editor judged. If the score names none, its time decides."""
    if editorial.origin == "object":  # it has the time of the version that brought it
        since = (each for each in versions if each.version_time >= editorial.rated_at)
        return next(since, versions[-1])
    for each in reversed(versions):
        # A platform shows a text as soon as it sends it, our page only once it has a score.
        on_platform = editorial.origin == "direct" and each.entered_at
        if (each.entered_at if on_platform else each.scored_at) <= editorial.rated_at:
            return each
    return versions[0]
