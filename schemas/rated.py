"""A learning object after rating: the raw answers, which any rule can score."""

from typing import Annotated, Literal

from pydantic import Field

from schemas.base import Model
from schemas.enriched import Material, TextKind
from schemas.levels import Level

QUESTION_NUMBERS = range(1, 25)
QuestionNumber = Annotated[int, Field(ge=1, le=24)]
Points = Annotated[int, Field(ge=1, le=4)]


class Answer(Model):
    """The answer to one question of the rubric. Null stands for "not applicable"."""

    question: QuestionNumber
    rating: Points | None = None
    confidence: Points | None = None
    justification: str = ""


class Finding(Model):
    """A reason to doubt a text's neutrality."""

    text: TextKind
    question: QuestionNumber | None = None
    reason: str
    quote: str | None = None
    """A passage that occurs in the text exactly like this, or null."""
    kind: Literal["slant", "addresses_rater"] = "slant"


class Rating(Model):
    """What a rater made of one text."""

    answers: tuple[Answer, ...] = ()
    """Empty from the built-in rater, which gives only `overall`."""
    overall: Level | None = None
    """The rater's direct judgement on the editors' scale."""
    findings: tuple[Finding, ...] = ()
    chars_read: int = 0
    note: str = ""
    """Why there is no rating, or what limits it."""


class RatedText(Rating):
    status: Literal["rated", "too_short", "refused", "failed"] = "rated"
    text: str = ""


class RatedObject(Material):
    """On `neutrality-rated`."""

    rater: str
    """The rater and its version."""
    texts: dict[TextKind, RatedText] = {}
