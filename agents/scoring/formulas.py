"""The three ways in which a rule turns a rating into a value from 0 to 5.

Each `value` returns None where the rating holds too little evidence.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import ConfigDict, Field, model_validator

from agents.scoring.answers import Ratings, counted, mean_value, rubric_weights, whole_weights
from schemas.base import Model
from schemas.enriched import TextKind
from schemas.levels import LOW_LEVEL
from schemas.rated import Judgement, QuestionNumber

Share = Annotated[float, Field(ge=0, le=1)]
Features = Mapping[str, float]


class Evidence(NamedTuple):
    """All that a formula may know about one text, or one part of it."""

    rating: Judgement
    sure: Ratings
    """The answers that count under the rule."""
    kind: TextKind
    publisher: str


class RulePart(Model):
    """A misspelt field in a rule file must not silently change scores."""

    model_config = ConfigDict(extra="forbid")


class Mean(RulePart):
    """The weighted mean of the answers, blended with the rater's overall level."""

    kind: Literal["mean"] = "mean"
    weights: dict[QuestionNumber, Annotated[float, Field(gt=0)]] = {}
    """The questions that count, and their weights. Empty: all, with the rubric's weights."""
    min_answers: int = Field(default=1, ge=1)
    """Fewer answers that count are no evidence."""
    unsure_in_maximum: bool = False
    """Whether an unsure answer earns 0 points of 4, rather than being left out."""
    overall_share: Share = 0
    """The share of the overall level in the value. Either part stands alone without the other."""
    answers_at_most: float = Field(default=5, ge=0, le=5)
    """The most that the answers are worth, unless the overall level is higher."""

    @property
    def needs_answers(self) -> bool:
        return not self.overall_share

    def value(self, evidence: Evidence) -> float | None:
        overall = evidence.rating.overall if self.overall_share else None
        mean = self._mean(evidence)
        if mean is None:
            return overall
        mean = min(mean, max(self.answers_at_most, overall or 0))
        if overall is None:
            return mean
        return round(mean + self.overall_share * (overall - mean), 12)

    def _mean(self, evidence: Evidence) -> float | None:
        weights, sure = self._weights, evidence.sure
        if len(sure.keys() & weights.keys()) < self.min_answers:
            return None
        out_of = counted(evidence.rating.answers, 0) if self.unsure_in_maximum else sure
        return mean_value(sure, weights, out_of)

    @cached_property
    def _weights(self) -> dict[int, int]:
        return whole_weights(self.weights) if self.weights else rubric_weights()


class Group(RulePart):
    questions: frozenset[QuestionNumber] = Field(min_length=1)
    points: tuple[Share, ...]
    """The points for 0, 1, 2 and so on of the questions met."""

    @model_validator(mode="after")
    def _check_table(self) -> Self:
        if len(self.points) != len(self.questions) + 1:
            raise ValueError("a group needs one more entry in `points` than it has questions")
        return self


class PointTable(RulePart):
    """Each group of questions earns points from a table, which need not be proportional.

    A question is met unless an answer that counts disagrees with it. A group in which no answer
    counts is left out.
    """

    kind: Literal["points"] = "points"
    groups: tuple[Group, ...] = Field(min_length=1)

    @property
    def needs_answers(self) -> bool:
        return True

    def value(self, evidence: Evidence) -> float | None:
        missed = {question for question, rating in evidence.sure.items() if rating <= 2}
        points = [
            group.points[len(group.questions - missed)]
            for group in self.groups
            if not group.questions.isdisjoint(evidence.sure)
        ]
        return round(5 * sum(points) / len(points), 12) if points else None


class Calibrated(RulePart):
    """A base value, with linear corrections that were learned from editorial scores.

    Whether to alert is decided first, and by weights of its own. So the many harmless texts,
    which decide between 4 and 5, cannot pull a slanted one up.
    """

    kind: Literal["calibrated"] = "calibrated"
    base: Mean
    alert: dict[str, float] = {}
    alert_at: float = LOW_LEVEL + 0.5
    """A text alerts if the base value, corrected by `alert`, is at most this."""
    low: dict[str, float] = {}
    """The correction among the levels that alert."""
    high: dict[str, float] = {}
    """The correction among the others."""

    @property
    def needs_answers(self) -> bool:
        return self.base.needs_answers

    def value(self, evidence: Evidence) -> float | None:
        base = self.base.value(evidence)
        return None if base is None else self.weigh(features(evidence, base))

    def weigh(self, known: Features) -> float:
        if corrected(known, self.alert) <= self.alert_at:
            return min(max(corrected(known, self.low), 0), LOW_LEVEL)
        return min(max(corrected(known, self.high), LOW_LEVEL + 1), 5)


def features(evidence: Evidence, base: float) -> Features:
    """What a calibrated rule weighs. Rule files hold these names, so they must not change."""
    known = {
        "constant": 1.0,
        "base": base,
        f"overall={evidence.rating.overall}": 1.0,
        f"text={evidence.kind}": 1.0,
    }
    if publisher := " ".join(evidence.publisher.casefold().split()):
        known[f"publisher={publisher}"] = 1.0
    # Full agreement weighs nothing, like a question that does not apply.
    doubts = {n: (4 - rating) / 3 for n, rating in evidence.sure.items() if rating < 4}
    return known | {f"question={n}": doubt for n, doubt in doubts.items()}


def corrected(known: Features, weights: Mapping[str, float]) -> float:
    correction = sum(weights.get(name, 0) * value for name, value in known.items())
    return round(known["base"] + correction, 12)
