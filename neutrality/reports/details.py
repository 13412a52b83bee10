"""What the report shows of a row beside its labels. All of it is optional."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from agents.enrichment.text.quality import measure
from neutrality.files.ids import read_id
from neutrality.files.row import Row
from schemas.enriched import TEXT_KINDS, TextKind, TextQuality
from schemas.rated import Rating

_MOST_REASONS = 3


class Reason(NamedTuple):
    text: str
    quote: str | None = None


class Details(NamedTuple):
    id: str
    title: str
    reasons: tuple[list[Reason], ...]
    """For each method."""
    quality: dict[TextKind, TextQuality]


def read_details(row: Row, methods: Sequence[str]) -> Details:
    title = row.get("title") or row.get("description") or row.get("text") or ""
    object_id = None
    with suppress(ValueError):
        object_id = read_id(row)
    return Details(
        id=object_id or f"line {row.line}",
        title=str(title)[:200],
        reasons=tuple(_reasons(row, method) for method in methods),
        quality={kind: found for kind in TEXT_KINDS if (found := _quality(row, kind))},
    )


def _reasons(row: Row, method: str) -> list[Reason]:
    """The reasons for `texts.description.level` stand beside it; a verdict's are in every text."""
    parent = method.rpartition(".")[0]
    sources = [parent] if parent else [f"texts.{kind}" for kind in TEXT_KINDS]
    ratings = []
    for fields in [found for source in sources if (found := row.get(source))] or [row.fields]:
        with suppress(ValueError):
            ratings.append(Rating.model_validate(fields))
    answers = [answer for rating in ratings for answer in rating.answers if answer.justification]
    answers.sort(key=lambda answer: answer.rating or 5)
    reasons = (
        [Reason(each.reason, each.quote) for rating in ratings for each in rating.findings]
        or [Reason(f"Question {each.question}: {each.justification}") for each in answers]
        or [Reason(str(note)) for note in (row.get("reason"), *(r.note for r in ratings)) if note]
    )
    return list(dict.fromkeys(reasons))[:_MOST_REASONS]


def _quality(row: Row, kind: TextKind) -> TextQuality | None:
    with suppress(ValueError):
        return TextQuality.model_validate(row.get(f"quality.{kind}"))
    text = row.get(kind)
    return measure(text) if isinstance(text, str) else None
