"""Splits German text into sentences, in linear time."""

import re
from itertools import pairwise

LONG_CHARS = 300
"""Past this length every stop ends a sentence, so that sentences which end like an abbreviation
("Plan B.") cannot run together without limit."""

_ABBREVIATIONS = (
    "Abb|Abs|Art|bspw|bzw|ca|Dr|etc|evtl|ggf|inkl|Jh|Kap|Mio|Mrd|Nr|Prof|sog|St|usw|vgl"
)
_END = re.compile(r"""[.!?][\])"'“”«»]*+(?=\s)|\n""")
_ABBREVIATION = re.compile(rf"\b(?:[^\W\d_]|{_ABBREVIATIONS})\.$")
_NUMBER = re.compile(r"\b\d\d?\.$")
# "Am 3. Oktober" goes on, and "auf Seite 3. Dort" does not.
_BEFORE_ORDINAL = re.compile(r"(?i)(?:^|\b(?:de[mnrs]|die|das|[ai]m|ins|vom|beim|zu[mr]) )$")
_AFTER_ORDINAL = re.compile(
    r" (?:und|oder|bis|Klasse|Jahrh|Jh|Jan|Feb|März|April|Mai|Ju[nl]i|Aug|Sep|Okt|Nov|Dez|\d)"
)
_CONTEXT_CHARS = 10


def sentences(text: str) -> list[str]:
    """Each is a passage of the text, without the white space around it."""
    passages = (text[start:end].strip() for start, end in pairwise(boundaries(text)))
    return [passage for passage in passages if passage]


def boundaries(text: str) -> list[int]:
    """0, and the end of each sentence. A line break is one too, as after a heading.

    The next word may be in lower case: an order to the rater need not be well written.
    """
    found = [0]
    for end in _END.finditer(text):
        start, at = found[-1], end.end()
        if end[0] != "." or at - start > LONG_CHARS or not _goes_on(text, start, at):
            found.append(at)
    return [*found, len(text)]


def _goes_on(text: str, start: int, at: int) -> bool:
    """Whether the full stop before `at` is that of an abbreviation or an ordinal number."""
    tail = text[max(start, at - _CONTEXT_CHARS) : at].lstrip()
    if number := _NUMBER.search(tail):
        return bool(
            _BEFORE_ORDINAL.search(tail[: number.start()]) or _AFTER_ORDINAL.match(text, at)
        )
    return bool(_ABBREVIATION.search(tail))
