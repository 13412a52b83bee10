"""Cuts a text where the findings' quotes begin and end, so that a template can highlight them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from schemas.enriched import TextKind
from schemas.rated import Finding


class Piece(NamedTuple):
    text: str
    marked: bool
    starts: list[int]
    """The numbers, from 1, of the findings whose quote begins here."""


def pieces(text: str, kind: TextKind, findings: Sequence[Finding]) -> list[Piece]:
    """Joined, they are the text. Quotes may overlap; each is marked where it first occurs."""
    spans = {
        number: (start, start + len(each.quote))
        for number, each in enumerate(findings, 1)
        if each.text == kind and each.quote and (start := text.find(each.quote)) >= 0
    }
    cuts = sorted({0, len(text), *(edge for span in spans.values() for edge in span)})
    return [
        Piece(
            text[left:right],
            any(start <= left < end for start, end in spans.values()),
            [number for number, (start, _) in spans.items() if start == left],
        )
        for left, right in pairwise(cuts)
    ]
