"""A learning object's neutrality score."""

from typing import Literal

from schemas.enriched import Material, TextKind
from schemas.levels import Level
from schemas.rated import Finding, Rating

Status = Literal["scored", "insufficient_evidence", "too_short", "refused", "failed"]


class ScoredText(Rating):
    status: Status
    level: Level | None = None
    value: float | None = None
    aspects: dict[str, float | None] = {}
    """The value from 0 to 5 of each of the rubric's 12 aspects; null where no answer counted."""
    text: str = ""


class NeutralityScore(Material):
    """On `neutrality-scores`, and the output of `neutrality rate` and `neutrality score`."""

    status: Status
    level: Level | None = None
    """The verdict: the lower level of the scored texts. Null unless the status is `scored`."""
    value: float | None = None
    rule: str
    """The scoring rule and its version."""
    rater: str
    findings: tuple[Finding, ...] = ()
    texts: dict[TextKind, ScoredText] = {}
