"""Applies a rule to a rated learning object."""

from agents.scoring.answers import aspect_values, counted
from agents.scoring.formulas import Evidence
from agents.scoring.rules import Rule
from schemas.enriched import TextKind
from schemas.errors import BadInput
from schemas.levels import LOW_LEVEL
from schemas.rated import RatedObject, RatedText
from schemas.scored import NeutralityScore, ScoredText, Status

# An object has the first of these that one of its texts has.
_STATUSES: tuple[Status, ...] = (
    "scored",
    "refused",
    "failed",
    "insufficient_evidence",
    "too_short",
)


def score(rated: RatedObject, rule: Rule) -> NeutralityScore:
    """Raises BadInput if the rule needs answers and the rater gives none."""
    texts = {kind: _score_text(rated, kind, rule) for kind in rated.texts}
    worst_first = sorted(texts.values(), key=lambda text: (text.value is None, text.value))
    statuses = {text.status for text in worst_first}
    return NeutralityScore(
        **rated.material(),
        status=next((status for status in _STATUSES if status in statuses), "too_short"),
        level=worst_first[0].level if texts else None,
        value=worst_first[0].value if texts else None,
        rule=rule.label,
        rater=rated.rater,
        findings=tuple(finding for text in worst_first for finding in text.findings),
        texts=texts,
    )


def evidence_of(rated: RatedObject, kind: TextKind, rule: Rule) -> list[Evidence]:
    """That of the whole text, then that of each part. The lowest value among them counts.

    The whole is not enough: in its mean, what the harmless parts answered would dilute a slanted
    part that answered few questions.
    """
    text = rated.texts[kind]
    return [
        Evidence(each, counted(each.answers, rule.min_confidence), kind, rated.publisher)
        for each in (text, *text.parts)
    ]


def _score_text(rated: RatedObject, kind: TextKind, rule: Rule) -> ScoredText:
    text = rated.texts[kind]
    evidence = evidence_of(rated, kind, rule)
    value = None
    if text.has_rating:
        _check_answers(text, rule, rated.rater)
        value = _value(text, evidence, rule)
    status: Status = "scored"
    if value is None:
        status = text.unrated_part or (
            "insufficient_evidence" if text.status == "rated" else text.status
        )
    return ScoredText(
        **vars(text) | {"status": status},
        value=value,
        level=None if value is None else rule.level(value),
        aspects=aspect_values({} if status in ("refused", "failed") else evidence[0].sure),
    )


def _check_answers(text: RatedText, rule: Rule, rater: str) -> None:
    """A rater that was never asked the questions must not look like one that was unsure."""
    if rule.needs_answers and not text.answers and (text.overall is not None or text.note):
        raise BadInput(
            f"the rule {rule.name} needs the 24 answers, and the rater {rater} gave none: "
            "use the default rule, or rate with a model"
        )


def _value(text: RatedText, evidence: list[Evidence], rule: Rule) -> float | None:
    values = [value for value in map(rule.formula.value, evidence) if value is not None]
    if not values:
        return 0 if rule.without_evidence == "zero" and not text.unrated_part else None
    value = min(*values, rule.ceiling(text))
    # One low part is enough for a low level, but harmless parts do not vouch for an unrated one.
    return None if text.unrated_part and rule.level(value) > LOW_LEVEL else value
