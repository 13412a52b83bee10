"""The `study` protocol: 24 answers, each with its question and a reason, as in the WLO study."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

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
from schemas.rated import Answer, Finding, Points, RatedText
from schemas.rubric import Rubric

_POINTS = {
    "anyOf": [{"type": "integer", "enum": [1, 2, 3, 4]}, {"type": "string", "enum": ["N/A"]}]
}
_ANSWER = strict_object(
    {
        "question": {"type": "string"},
        "rating": _POINTS,
        "confidence": _POINTS,
        "justification": {"type": "string"},
    }
)
SCHEMA = strict_object(
    {"questions": {"type": "array", "items": _ANSWER, "minItems": 24, "maxItems": 24}}
)
_CITATION = re.compile(r" ?\(Textstelle:((?:[^()]|\([^()]*\))*)\)?")

PointsOrNone = Annotated[Points | None, BeforeValidator(lambda v: None if v == "N/A" else v)]


class _Answer(BaseModel):
    question: str | int
    rating: PointsOrNone
    confidence: PointsOrNone
    justification: str


class _Reply(BaseModel):
    questions: list[_Answer] = Field(min_length=24, max_length=24)


def protocol(rubric: Rubric, prompt: Path | None = None) -> RatingProtocol:
    system = read_prompt(prompt or PROMPTS / "study.txt", rubric)
    return RatingProtocol("study", system, SCHEMA, 3000, lambda passage: passage.text, read)


def read(content: str, passage: Passage) -> RatedText:
    answers, findings = [], []
    for number, given in enumerate(_Reply.model_validate_json(content).questions, 1):
        # Models reword the questions, so an answer belongs to the question at its position.
        if (own := re.match(r"\d+", str(given.question))) and int(own[0]) != number:
            raise ValueError(f"answer {number} is to question {own[0]}")
        said = given.justification[:MAX_REASON_CHARS]
        cited = _CITATION.search(said)
        quote = find_quote(cited[1], passage.text) if cited else None
        reason = without_false_quotes(_CITATION.sub("", said), passage.text)
        answers.append(
            Answer(
                question=number,
                rating=given.rating,
                confidence=given.confidence,
                justification=f"{reason} (Textstelle: {quote})" if quote else reason,
            )
        )
        if given.rating in (1, 2) and given.confidence in (3, 4):
            findings.append(Finding(text=passage.kind, question=number, reason=reason, quote=quote))
    findings.sort(key=lambda finding: finding.quote is None)
    return RatedText(answers=tuple(answers), findings=tuple(findings[:MAX_FINDINGS]))
