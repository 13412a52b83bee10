"""Cuts a long text into parts, and makes one rating of several."""

from collections.abc import Sequence

from agents.rating.protocols.base import MAX_FINDINGS
from schemas.rated import Answer, Judgement, RatedText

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
    so is the whole, but it keeps what the others found: a rule may make a low level of that.
    """
    if len(ratings) == 1:
        return ratings[0]
    gravest = min(ratings, key=lambda each: ("refused", "failed", "rated").index(each.status))
    rated = [each for each in ratings if each.has_rating]
    if not rated:
        return gravest
    rated.sort(key=lambda each: (6 if each.overall is None else each.overall, not _quotes(each)))
    found = dict.fromkeys(finding for each in rated for finding in each.findings)
    findings = (
        *[each for each in found if each.kind == "addresses_rater"][:MAX_FINDINGS],
        *[each for each in found if each.kind == "slant"][:MAX_FINDINGS],
    )
    by_question = zip(*(each.answers for each in rated if each.answers), strict=True)
    parts = dict.fromkeys(part for each in rated for part in (*each.parts, _judgement(each)))
    return RatedText(
        status=gravest.status,
        unrated_part=None if gravest.status == "rated" else gravest.status,
        note=rated[0].note if gravest.status == "rated" else gravest.note,
        overall=rated[0].overall,
        answers=tuple(min(given, key=_gravity) for given in by_question),
        parts=tuple(parts) if len(parts) > 1 else (),
        findings=findings,
    )


def _judgement(rated: RatedText) -> Judgement:
    """Only what a rule can count, since a record may hold hundreds of these."""
    answers = [
        each.model_copy(update={"justification": ""}) if each.justification else each
        for each in rated.answers
        if each.rating is not None
    ]
    return Judgement(answers=tuple(answers), overall=rated.overall)


def _quotes(rated: RatedText) -> bool:
    return any(finding.quote for finding in rated.findings)


def _gravity(answer: Answer) -> tuple[bool, int, int]:
    """Sure answers before unsure ones, then the lower rating, then the higher confidence."""
    confidence = answer.confidence or 0
    return (answer.rating is None or confidence < 3, answer.rating or 5, -confidence)
