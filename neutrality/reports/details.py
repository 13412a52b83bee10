"""What a row says beside its labels. All of it is optional."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from agents.enrichment.text.quality import measure
from neutrality.files.ids import read_id
from neutrality.files.row import Row, column_key
from schemas.enriched import TEXT_KINDS, TextKind, TextQuality
from schemas.rated import Rating

_MOST_REASONS = 3
_RATERS_COLUMNS = ("level", "value", "overall")


class Reason(NamedTuple):
    text: str
    quote: str | None = None
    question: int | None = None


class Details(NamedTuple):
    id: str
    title: str
    reasons: tuple[list[Reason], ...]
    """For each method."""
    quality: dict[TextKind, TextQuality]


class Source(NamedTuple):
    """What made a prediction."""

    rater: str
    rule: str
    lengths: tuple[int, ...] | None
    """Of the texts that the rater read. None if the row does not say."""
    refused: bool
    """The model refused some of the material, which raises an alert whatever the level."""


def sibling(column: str, name: str) -> str:
    """`texts.description.level` beside `texts.description.value`."""
    parent, dot, _ = column.rpartition(".")
    return parent + dot + name


def read_source(row: Row, method: str, methods: Sequence[str]) -> Source | None:
    rater = row.get("rater")
    if rater is None or not _is_raters(row, method, methods):
        return None
    lengths = None
    if isinstance(row.get("texts"), dict):
        read = (text.get("chars_read") for text in _texts(row, method))
        lengths = tuple(chars for chars in read if isinstance(chars, int) and 0 < chars < 1e9)
    rule = str(row.get("rule") or "")
    return Source(str(rater)[:200], rule[:200], lengths, _is_refused(row, method))


def read_details(row: Row, methods: Sequence[str]) -> Details:
    title = row.get("title") or row.get("description") or row.get("text") or ""
    object_id = None
    with suppress(ValueError):
        object_id = read_id(row)
    return Details(
        id=object_id or f"#{row.line}",
        title=str(title)[:200],
        reasons=tuple(_reasons(row, method, methods) for method in methods),
        quality={kind: found for kind in TEXT_KINDS if (found := _quality(row, kind))},
    )


def _is_raters(row: Row, method: str, methods: Sequence[str]) -> bool:
    """Whether the row's rater, rule and reasons belong to this column, and not to another one."""
    parent, _, name = column_key(method).rpartition(".")
    if parent:
        return parent.startswith("texts.")
    return name in _RATERS_COLUMNS or (len(methods) == 1 and not row.has("level"))


def _is_refused(row: Row, method: str) -> bool:
    """An object lists its causes in `unread`, and a text names a refused part in `unrated_part`."""
    found = (row.get(sibling(method, name)) for name in ("status", "unread", "unrated_part"))
    return any("refused" in (each if isinstance(each, list) else [each]) for each in found)


def _texts(row: Row, method: str) -> list[dict[str, Any]]:
    """The rating of `texts.description.level` stands beside it; a verdict's are in every text."""
    parent = method.rpartition(".")[0]
    found = map(row.get, [parent] if parent else [f"texts.{kind}" for kind in TEXT_KINDS])
    return [each for each in found if isinstance(each, dict)]


def _reasons(row: Row, method: str, methods: Sequence[str]) -> list[Reason]:
    if own := row.get(f"{method}_reason"):
        return [Reason(str(own))]
    is_nested = "." in method
    if not is_nested and not _is_raters(row, method, methods):
        return []
    sources = _texts(row, method) or ([] if is_nested else [row.fields])
    ratings = []
    for fields in sources:
        with suppress(ValueError):
            ratings.append(Rating.model_validate(fields))
    answers = [answer for rating in ratings for answer in rating.answers if answer.justification]
    answers.sort(key=lambda answer: answer.rating or 5)
    written = row.get(sibling(method, "reasons")) or row.get(sibling(method, "reason"))
    notes = [*(written if isinstance(written, list) else [written]), *(r.note for r in ratings)]
    reasons = (
        [Reason(each.reason, each.quote) for rating in ratings for each in rating.findings]
        or [Reason(each.justification, question=each.question) for each in answers]
        or [Reason(str(note)) for note in notes if note]
    )
    return list(dict.fromkeys(reasons))[:_MOST_REASONS]


def _quality(row: Row, kind: TextKind) -> TextQuality | None:
    with suppress(ValueError):
        return TextQuality.model_validate(row.get(f"quality.{kind}"))
    text = row.get(kind)
    return measure(text) if isinstance(text, str) else None
