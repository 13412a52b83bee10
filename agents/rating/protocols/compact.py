"""The `compact` protocol: findings, 24 answers as two-digit numbers, and an overall level.

The findings come first, so that the model has named its evidence before it judges. The answers
come in four rows, since a model loses count in a list of 24, and a key for each doubles the cost.
"""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field

from agents.rating.protocols.base import (
    MAX_FINDINGS,
    MAX_REASON_CHARS,
    PROMPTS,
    Passage,
    RatingProtocol,
    read_prompt,
    strict_object,
)
from agents.rating.quotes import find_quote, without_false_quotes
from schemas.levels import LEVELS, Level
from schemas.rated import Answer, Finding, RatedText
from schemas.rubric import Rubric

ROWS = ("1-6", "7-12", "13-18", "19-24")
NOT_APPLICABLE = 0
CODES = [NOT_APPLICABLE, *(10 * r + c for r in range(1, 5) for c in range(1, 5))]
"""The rating is the first digit, and the confidence the second."""
ADDRESSES_RATER = 0
"""In place of a finding's question."""
_MAX_LABEL_CHARS = 300

_FINDING = strict_object(
    {
        "frage": {"type": "integer", "minimum": 0, "maximum": 24},
        "grund": {"type": "string"},
        "zitat": {"type": "string"},
    }
)
SCHEMA = strict_object(
    {
        "befunde": {"type": "array", "items": _FINDING, "maxItems": MAX_FINDINGS},
        **{row: {"$ref": "#/$defs/row"} for row in ROWS},
        "stufe": {"type": "integer", "enum": list(LEVELS)},
    }
) | {
    "$defs": {
        "row": {
            "type": "array",
            "items": {"type": "integer", "enum": CODES},
            "minItems": 6,
            "maxItems": 6,
        }
    }
}

Row = Annotated[list[int], Field(min_length=6, max_length=6)]


class _Finding(BaseModel):
    frage: int = Field(ge=0, le=24)
    grund: str
    zitat: str | None


class _Reply(BaseModel):
    model_config = ConfigDict(strict=True)

    befunde: list[_Finding]
    first: Row = Field(alias="1-6")
    second: Row = Field(alias="7-12")
    third: Row = Field(alias="13-18")
    fourth: Row = Field(alias="19-24")
    stufe: Level


def protocol(rubric: Rubric, prompt: Path | None = None) -> RatingProtocol:
    system = read_prompt(prompt or PROMPTS / "compact.txt", rubric)
    return RatingProtocol("compact", system, SCHEMA, 600, message, read)


def message(passage: Passage) -> str:
    """As JSON, so that no text can end its own field."""
    material = passage.material
    labels = {"titel": material.title, "herausgeber": material.publisher}
    with suppress(ValueError):
        labels["host"] = urlsplit(material.url).hostname or ""
    known = {name: label[:_MAX_LABEL_CHARS] for name, label in labels.items() if label}
    return json.dumps(known | {"text": passage.text}, ensure_ascii=False, separators=(",", ":"))


def read(content: str, passage: Passage) -> RatedText:
    reply = _Reply.model_validate_json(content)
    codes = reply.first + reply.second + reply.third + reply.fourth
    return RatedText(
        answers=tuple(_answer(number, code) for number, code in enumerate(codes, 1)),
        overall=reply.stufe,
        findings=tuple(_finding(each, passage) for each in reply.befunde[:MAX_FINDINGS]),
    )


@cache
def _answer(question: int, code: int) -> Answer:
    if code not in CODES:
        raise ValueError(f"{code} is no answer to question {question}")
    rating, confidence = divmod(code, 10)
    return Answer(question=question, rating=rating or None, confidence=confidence or None)


def _finding(found: _Finding, passage: Passage) -> Finding:
    return Finding(
        text=passage.kind,
        question=found.frage or None,
        reason=without_false_quotes(found.grund[:MAX_REASON_CHARS], passage.text),
        quote=find_quote(found.zitat or "", passage.text),
        kind="addresses_rater" if found.frage == ADDRESSES_RATER else "slant",
    )
