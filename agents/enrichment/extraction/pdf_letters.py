"""Mends the text of a PDF page whose fonts do not say well which letters they draw."""

import re
import unicodedata

from pypdfium2 import PdfTextPage
from pypdfium2.raw import FPDFText_GetUnicode, FPDFText_HasUnicodeMapError

_ACCENTS = dict(
    zip(
        "\xa8\xb4`\u02c6\u02dc\u02c7\u02d8\u02da\xb8\xaf\u02d9\u02dd",
        "\u0308\u0301\u0300\u0302\u0303\u030c\u0306\u030a\u0327\u0304\u0307\u030b",
        strict=True,
    )
)
_ACCENTS |= {mark: mark for mark in _ACCENTS.values()}
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_NEARBY = sorted(range(-120, 121), key=abs)[1:]
"""An accent may be drawn after the rest of its line."""
# Dots beside a vowel are an umlaut wherever they are drawn. Other accents serve as apostrophes.
_DOTS = re.compile(r"\xa8 ?([aouAOU])|([aouAOU]) ?\xa8")
_WORD = re.compile(r"[A-Za-zÄÖÜ][a-zäöüß]{2,}")
_VOWEL = re.compile("[aeiouäöü]")
# What a font gives in place of letters: private or unknown characters, or its glyphs' numbers.
_PLACEHOLDERS = re.compile(
    r"(?:(?:[\ue000-\uf8ff\ufffd]|\(cid:\d+\)|/(?:[gGcC]|glyph|cid)\d+) ?){3,}"
)
_MIN_GLYPHS = 20
"""Fewer are bullets, or the signs of a formula."""


def read_letters(page: PdfTextPage) -> tuple[str, bool]:
    """The text without glyph numbers and with its accents joined, and whether that is all."""
    text: str = page.get_text_range()
    count = page.count_chars()
    has_unmapped = any(FPDFText_HasUnicodeMapError(page, at) == 1 for at in range(0, count, 10))
    is_whole = True
    if has_unmapped or _ACCENT.search(text):
        chars = [chr(min(FPDFText_GetUnicode(page, at), 0x10FFFF)) for at in range(count)]
        before = chars.copy()
        is_whole = not (has_unmapped and _drop_glyph_numbers(page, chars))
        _join_accents(page, chars)
        if chars != before:  # beyond U+FFFF, a character may come as two halves
            text = "".join(chars).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        text = _DOTS.sub(lambda found: _joined(found[1] or found[2], "\xa8"), text)
    placeholders = "".join(_PLACEHOLDERS.findall(text))
    # A row of one sign is a line to write on, or boxes to tick.
    if len(placeholders) >= _MIN_GLYPHS and (
        len(set(placeholders)) > 6 or "\ufffd" in placeholders
    ):
        return _PLACEHOLDERS.sub(" ", text), False
    return text, is_whole


def _drop_glyph_numbers(page: PdfTextPage, chars: list[str]) -> bool:
    """Without a map to Unicode we get the font's own numbers. Old TeX fonts number as ASCII."""
    unmapped = [at for at in range(len(chars)) if FPDFText_HasUnicodeMapError(page, at) == 1]
    text = "".join(chars[at] for at in unmapped if chars[at] != " ")
    in_words = sum(len(word) for word in _WORD.findall(text) if _VOWEL.search(word))
    if len(text) < _MIN_GLYPHS or len(set(text)) <= 6 or in_words > len(text) / 2:
        return False
    for at in unmapped:
        chars[at] = ""
    return True


def _join_accents(page: PdfTextPage, chars: list[str]) -> None:
    """TeX draws an accent as a character of its own, so its place tells whose it is."""
    for at, accent in enumerate(chars):
        if accent in _ACCENTS and (letter := _letter_under(page, chars, at)) is not None:
            chars[letter], chars[at] = _joined(chars[letter], accent), ""
            for beside in (at - 1, at + 1):  # the spaces that the parser made up around it
                if 0 <= beside < len(chars) and _is_false_gap(page, chars, beside, at):
                    chars[beside] = ""


def _letter_under(page: PdfTextPage, chars: list[str], accent: int) -> int | None:
    left, bottom, right, top = page.get_charbox(accent)
    x, y = (left + right) / 2, (bottom + top) / 2
    for at in (accent + step for step in _NEARBY):
        if (
            0 <= at < len(chars)
            and chars[at].isalpha()
            and len(_joined(chars[at], chars[accent])) == 1
        ):
            left, bottom, right, top = page.get_charbox(at)
            reach = (top - bottom) * 0.6
            if left <= x <= right and bottom - reach <= y <= top + reach:
                return at
    return None


def _is_false_gap(page: PdfTextPage, chars: list[str], space: int, accent: int) -> bool:
    first, last = min(space, accent) - 1, max(space, accent) + 1
    if chars[space] != " " or first < 0 or last >= len(chars):
        return False
    if not (chars[first].isalpha() and chars[last].isalpha()):
        return False
    _, bottom, end, top = page.get_charbox(first, loose=True)
    return bool(abs(page.get_charbox(last, loose=True)[0] - end) < (top - bottom) * 0.1)


def _joined(letter: str, accent: str) -> str:
    return unicodedata.normalize("NFC", letter.replace("\u0131", "i") + _ACCENTS[accent])
