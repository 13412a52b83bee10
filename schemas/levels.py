"""The editors' scale, from WLO's neutrality vocabulary (CC0)."""

import re
import unicodedata
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

Language = Literal["de", "en"]
Level = Annotated[int, Field(ge=0, le=5)]

LEVELS = range(6)
LOW_LEVEL = 2
"""On the editors' scale, this level or a lower one marks a problem. No setting changes that."""
ALERT_LEVEL = LOW_LEVEL
"""The default of `NEUTRALITY_ALERT_LEVEL`: this level or a lower one raises an alert."""

CAPTIONS: dict[Language, tuple[str, ...]] = {
    "de": (
        "manipulativ",
        "nicht neutral",
        "ideologisch eingefärbt, aber korrekt",
        "ideologisch eingefärbt, aber transparent",
        "neutrale Formulierung",
        "neutrale Formulierung, unabhängiger Ersteller",
    ),
    "en": (
        "manipulative",
        "not neutral",
        "ideologically tinted but correct",
        "ideologically tinted but transparent",
        "neutral wording",
        "neutral wording from an independent creator",
    ),
}

_WRITTEN_LEVEL = re.compile(
    r"""(?: https?://\S+/quality_neutrality/ | [✰★☆?\s]* )  # a vocabulary URI, or a caption's stars
        ([0-5])
        (?: (?:[.,]0+)? (?:[eE]\+?0+)? | / | [\s:–-]+ [^\W\d] \D* )  # 4,0 or a caption's words
    """,
    re.VERBOSE,
)
_BY_CAPTION = {
    caption.casefold(): level
    for captions in CAPTIONS.values()
    for level, caption in enumerate(captions)
} | {"unneutral": 1, "ideologisch eingefärbt, aber korrekter inhalt": 2}  # edu-sharing's wording


def is_low(level: int | None) -> bool:
    """On the editors' scale. What alerts depends on the alert level instead."""
    return level is not None and level <= LOW_LEVEL


def read_level(value: object) -> int:
    """Read a level that is written as a number, a vocabulary URI or a caption."""
    text = str(value).strip()
    if match := _WRITTEN_LEVEL.fullmatch(text):
        return int(match[1])
    if _caption(text) in _BY_CAPTION:
        return _BY_CAPTION[_caption(text)]
    raise ValueError(f"{text[:60]!r} is not a score from 0 to 5")


def is_meant_as_level(value: object) -> bool:
    """Whether the value is a level or a failed attempt at one, and not just some word."""
    text = str(value)
    return _caption(text) in _BY_CAPTION or any(char.isdigit() for char in text)


def _caption(text: str) -> str:
    # Windows encoding has no stars, so a spreadsheet saves them as question marks.
    return " ".join(unicodedata.normalize("NFC", text).split()).lstrip("✰★☆? ").casefold()


WrittenLevel = Annotated[Level, BeforeValidator(read_level, json_schema_input_type=Level | str)]
