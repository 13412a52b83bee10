"""Turns a verdict into an export's row."""

import time
from collections.abc import Iterator
from pathlib import Path

from agents.evaluation import reader
from agents.text.translations import PHRASES, say
from neutrality.files.row import Place, Row
from neutrality.files.verdicts.columns import Fields
from schemas.base import Model, epoch_ms
from schemas.enriched import TEXT_KINDS, TextKind
from schemas.levels import CAPTIONS, Language
from schemas.rated import Finding


class _Text(Model):
    level: int | None = None


class _Score(Model):
    """The few fields of a NeutralityScore that a row shows."""

    title: str = ""
    url: str = ""
    publisher: str = ""
    disciplines: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    texts: dict[TextKind, _Text] = {}


def stored_rows(path: Path) -> Iterator[Row]:
    """The rows of the store in this file or folder. Raises UserError."""
    with reader.reading_at(path) as db:
        for number, each in enumerate(reader.all_exported(db), 1):
            yield Row(row_of(each, "de"), Place(str(path), number))


def row_of(exported: reader.Exported, language: Language) -> Fields:
    verdict, score = exported.verdict, _Score.model_validate_json(exported.score)
    description, full_text = map(score.texts.get, TEXT_KINDS)
    row = {
        "id": verdict.id,
        "title": score.title or None,
        "publisher": score.publisher or None,
        "url": score.url or None,
        "level": verdict.level,
        "caption": None if verdict.level is None else CAPTIONS[language][verdict.level],
        "complete": verdict.complete,
        "reason": _reason(score.findings, verdict.unread, language),
        "queue": verdict.queue,
        "alert": verdict.alert,
        "decision": verdict.editorial_score,
        "comment": verdict.comment,
        "decided_on": verdict.decided_on,
        "decided_at": verdict.decided_at and _time(epoch_ms(verdict.decided_at)),
        "disciplines": list(score.disciplines),
        "status": verdict.status,
        "unread": list(verdict.unread),
        "value": verdict.value,
        "description_level": description and description.level,
        "full_text_level": full_text and full_text.level,
        "rater": verdict.rater,
        "rule": verdict.rule,
        "scored_at": _time(exported.scored_at),
        "editorial_score": None,
        "origin": None,
        "rated_at": None,
        "audit_score": None,
        "audit_level": None,
        "earlier_pair": None,
    }
    return row | _editors_scores(exported) if exported.pair else row


def _editors_scores(exported: reader.Exported) -> Fields:
    fields: Fields = {}
    if (pair := exported.pair) and (rating := pair.rating):
        given = {
            "editorial_score": pair.given.score,
            "origin": pair.given.origin,
            "rated_at": _time(pair.given.rated_at),
        }
        # Beside the present level, a score of another text would pass for a judgement of this one.
        fields = given if exported.is_pair_present else {"earlier_pair": given | _rating(rating)}
    if (audit := exported.audit) and audit.rating:
        fields |= {"audit_score": audit.given.score, "audit_level": audit.rating.level}
    return fields


def _rating(rating: reader.ScoreFact) -> Fields:
    names = ("level", "value", "status", "rater", "rule")
    texts = zip(TEXT_KINDS, rating.texts, strict=True)
    return (
        {name: getattr(rating, name) for name in names}
        | {f"{kind}_level": text.level for kind, text in texts}
        | {"disciplines": list(rating.disciplines), "unread": list(rating.unread)}
    )


def _reason(
    findings: tuple[Finding, ...], unread: tuple[str, ...], language: Language
) -> str | None:
    """What was not read comes first, so that it shows in a narrow column."""
    if not findings and not unread:
        return None
    gaps = [PHRASES.get(f"unread_{cause}", {}).get(language, cause) for cause in unread]
    found = [
        f"{each.reason} ({say(language, 'quoted', each.quote)})" if each.quote else each.reason
        for each in findings
    ]
    return " | ".join(dict.fromkeys(gaps + found))


def _time(ms: int) -> str | None:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(ms // 1000)) if ms else None
