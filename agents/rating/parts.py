"""Cuts a long text into parts, and makes one rating of several."""

from collections.abc import Sequence

from agents.rating.protocols.base import MAX_FINDINGS
from schemas.rated import Answer, RatedText

_BREAKS = (("\n",), (". ", "! ", "? "), (" ",))


def split(text: str, size: int) -> list[str]:
    """Parts of at most `size` characters that add up to the text.

    They are about equally long, so that the last is no scrap without context. Each ends at a
    paragraph if one is near, else at a sentence, else at a word.
    """
    parts = []
    while len(text) > size:
        even = len(text) // -(-len(text) // size)
        start, end = even * 3 // 4, min(size, even * 5 // 4)
        found = (max(text.rfind(mark, start, end) for mark in marks) for marks in _BREAKS)
        cut = next((at + 1 for at in found if at > 0), end)
        parts.append(text[:cut])
        text = text[cut:]
    return [*parts, text]


def lowest(ratings: Sequence[RatedText]) -> RatedText:
    """The lowest overall level, each question's lowest answer, and the gravest findings.

    An average would let nine harmless parts hide a slanted one. If a rating is refused or failed,
    so is the whole.
    """
    if len(ratings) == 1:
        return ratings[0]
    rated = [each for each in ratings if each.status == "rated"]
    rated.sort(key=lambda each: (6 if each.overall is None else each.overall, not _quotes(each)))
    found = dict.fromkeys(finding for each in rated for finding in each.findings)
    findings = (
        *[each for each in found if each.kind == "addresses_rater"][:MAX_FINDINGS],
        *[each for each in found if each.kind == "slant"][:MAX_FINDINGS],
    )
    if unrated := [each for each in ratings if each.status != "rated"]:
        gravest = min(unrated, key=lambda each: each.status != "refused")
        return gravest.model_copy(update={"findings": findings})
    by_question = zip(*(each.answers for each in rated if each.answers), strict=True)
    answers = tuple(min(given, key=_gravity) for given in by_question)
    return rated[0].model_copy(update={"answers": answers, "findings": findings})


def _quotes(rated: RatedText) -> bool:
    return any(finding.quote for finding in rated.findings)


def _gravity(answer: Answer) -> tuple[bool, int, int]:
    """Sure answers before unsure ones, then the lower rating, then the higher confidence."""
    confidence = answer.confidence or 0
    return (answer.rating is None or confidence < 3, answer.rating or 5, -confidence)
