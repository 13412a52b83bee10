"""A learning object's neutrality score."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from schemas.enriched import TEXT_KINDS, FetchOutcome, Material, TextKind
from schemas.levels import Level
from schemas.rated import Finding, Rating

Status = Literal["scored", "insufficient_evidence", "too_short", "refused", "failed"]

TOO_LONG = "too_long"
BAD_FIELD = "bad_field"
_NOTHING_MISSED = (FetchOutcome.OK, FetchOutcome.NOT_NEEDED, FetchOutcome.NO_URL)
RATER_CAUSES = ("failed", "refused", "insufficient_evidence", "too_short", TOO_LONG)
"""The text is there, and an editor can read it. With the other causes it is missing."""
UNREAD_CAUSES = (
    *RATER_CAUSES,
    BAD_FIELD,
    *(each.value for each in FetchOutcome if each not in _NOTHING_MISSED),
)


class ScoredText(Rating):
    status: Status
    level: Level | None = None
    value: float | None = None
    aspects: dict[str, float | None] = {}
    """The value from 0 to 5 of each of the rubric's 12 aspects; null where no answer counted."""


def unread_in(kind: TextKind, score: Mapping[str, Any]) -> tuple[str, ...]:
    """Why some of the material behind one text was not read and rated, from a score's fields."""
    causes = []
    if text := score["texts"].get(kind):
        quality = score["quality"].get(kind)
        if text.status != "scored":
            causes.append(text.status)
        if text.unrated_part:
            causes.append(text.unrated_part)
        if 0 < text.chars_read < max(len(text.text), quality.chars if quality else 0):
            causes.append(TOO_LONG)
    if kind in score["bad_fields"]:
        causes.append(BAD_FIELD)
    if kind == "full_text":
        if score["fetch"] not in _NOTHING_MISSED:
            causes.append(score["fetch"].value)
        if score["fetch"] is FetchOutcome.NO_URL and "url" in score["bad_fields"]:
            causes.append(BAD_FIELD)
    return tuple(dict.fromkeys(causes))


def _unread(score: dict[str, Any]) -> tuple[str, ...]:
    causes = [cause for kind in TEXT_KINDS for cause in unread_in(kind, score)]
    if not causes and score["status"] != "scored":  # there is no text at all
        causes.append(score["status"])
    return tuple(dict.fromkeys(causes))


class NeutralityScore(Material):
    """On `neutrality-scores`, and the output of `neutrality rate` and `neutrality score`."""

    status: Status
    level: Level | None = None
    """The lower level of the scored texts. Null unless the status is `scored`."""
    value: float | None = None
    rule: str
    """The scoring rule and its version."""
    rater: str
    findings: tuple[Finding, ...] = ()
    texts: dict[TextKind, ScoredText] = {}
    unread: tuple[str, ...] = Field(default_factory=_unread)
    """Each cause for which some of the material was not read and rated."""
    complete: bool = Field(default_factory=lambda score: not score["unread"])
    """Whether all the material that the object brings or links to was read and rated. If not, a
    harmless level is provisional."""
