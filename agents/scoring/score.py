"""Applies a rule to a rated learning object."""

from agents.scoring.answers import aspect_values, counted
from agents.scoring.formulas import Evidence
from agents.scoring.rules import Rule
from schemas.enriched import TextKind
from schemas.errors import BadInput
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


def evidence_of(rated: RatedObject, kind: TextKind, rule: Rule) -> Evidence:
    text = rated.texts[kind]
    return Evidence(text, counted(text.answers, rule.min_confidence), kind, rated.publisher)


def _score_text(rated: RatedObject, kind: TextKind, rule: Rule) -> ScoredText:
    text = rated.texts[kind]
    evidence = evidence_of(rated, kind, rule)
    status: Status
    if text.status == "rated":
        _check_answers(text, rule, rated.rater)
        value = _value(evidence, rule)
        status = "insufficient_evidence" if value is None else "scored"
    else:
        value, status = None, text.status
    return ScoredText(
        **vars(text) | {"status": status},
        value=value,
        level=None if value is None else rule.level(value),
        aspects=aspect_values(evidence.sure),
    )


def _check_answers(text: RatedText, rule: Rule, rater: str) -> None:
    """A rater that was never asked the questions must not look like one that was unsure."""
    if rule.needs_answers and not text.answers and (text.overall is not None or text.note):
        raise BadInput(
            f"the rule {rule.name} needs the 24 answers, and the rater {rater} gave none: "
            "use the default rule, or rate with a model"
        )


def _value(evidence: Evidence, rule: Rule) -> float | None:
    value = rule.formula.value(evidence)
    if value is None:
        return 0 if rule.without_evidence == "zero" else None
    return min(value, rule.ceiling(evidence.rating))
