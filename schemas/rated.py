"""A learning object after rating: the raw answers, which any rule can score."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import Field

from schemas.base import Model
from schemas.enriched import EnrichedObject, Material, TextKind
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


class Judgement(Model):
    """What a rule works a value out from."""

    answers: tuple[Answer, ...] = ()
    """Empty from the built-in rater, which gives only `overall`."""
    overall: Level | None = None
    """The rater's direct judgement on the editors' scale."""


class Rating(Judgement):
    """What a rater made of one text. Of several parts, it has the lowest answers."""

    parts: tuple[Judgement, ...] = ()
    """What the parts got, and a second rating if there was one. Empty if they all got the same.
    Only what a rule can count is kept: no justifications, and no answers that do not apply."""
    unrated_part: Literal["refused", "failed"] | None = None
    """What became of a part that has no rating, if others have one."""
    findings: tuple[Finding, ...] = ()
    chars_read: int = 0
    """The length that was offered to the rater, whatever became of it."""
    note: str = ""
    """Why there is no rating, or what limits it."""
    text: str = ""


class RatedText(Rating):
    status: Literal["rated", "too_short", "refused", "failed"] = "rated"
    """Also `refused` or `failed` if only a part was. The rating is then that of the others."""

    @property
    def has_rating(self) -> bool:
        """Whether at least a part of the text was rated."""
        return self.status == "rated" or self.unrated_part is not None


class RatedObject(Material):
    """On `neutrality-rated`."""

    rater: str
    """The rater and its version."""
    texts: dict[TextKind, RatedText] = {}


def unrated(material: Material, texts: Mapping[TextKind, Rating]) -> EnrichedObject:
    """The object as the rater got it. It keeps its stamp, so that a newer version still wins."""
    plain = {str(kind): each.text for kind, each in texts.items()}
    return EnrichedObject.model_validate(material.material() | plain)
