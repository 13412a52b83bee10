"""Cuts a long text into parts, and makes one rating of several."""

from collections.abc import Sequence
from statistics import fmean

from agents.rating.protocols.base import MAX_FINDINGS
from schemas.rated import RatedText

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
    """The lowest overall level, the least favourable set of answers, and the gravest findings.

    An average would let nine harmless parts hide a slanted one. If a rating is refused or failed,
    so is the whole.
    """
    if len(ratings) == 1:
        return ratings[0]
    rated = [each for each in ratings if each.status == "rated"]
    rated.sort(key=lambda each: (5 if each.overall is None else each.overall, _mean_rating(each)))
    found = dict.fromkeys(finding for each in rated for finding in each.findings)
    findings = (
        *[each for each in found if each.kind == "addresses_rater"][:MAX_FINDINGS],
        *[each for each in found if each.kind == "slant"][:MAX_FINDINGS],
    )
    if unrated := [each for each in ratings if each.status != "rated"]:
        gravest = min(unrated, key=lambda each: each.status != "refused")
        return gravest.model_copy(update={"findings": findings})
    answers = min(rated, key=_mean_rating).answers
    return rated[0].model_copy(update={"answers": answers, "findings": findings})


def _mean_rating(rated: RatedText) -> float:
    """Of the answers that the model is sure of. With none, it ranks behind every other."""
    sure = [each.rating for each in rated.answers if each.rating and each.confidence in (3, 4)]
    return fmean(sure) if sure else 5
