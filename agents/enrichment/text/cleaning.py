"""Makes plain text of what people paste into a form, and of what extractors return."""

import html
import re
import unicodedata

_BLOCK_TAGS = (
    "article|aside|blockquote|body|br|caption|center|dd|details|div|dl|dt|figcaption|figure|"
    "footer|h[1-6]|head|header|hr|html|li|main|nav|ol|p|pre|section|summary|table|tbody|tfoot|"
    "thead|title|tr|ul"
)
_INLINE_TAGS = (
    "a|abbr|audio|b|big|cite|code|col|colgroup|del|em|font|i|iframe|img|ins|link|mark|meta|o:p|"
    "q|s|small|source|span|strike|strong|sub|sup|u|video|wbr"
)
# Only a known name makes a tag, and only real attributes may follow it: "a<b und c>d" stays.
_ATTRIBUTES = r"""(?: \s (?= [^<>=]*+ = \s*["'] | [\w-]++ = ) [^<>]*+ | \s*+ /? )"""
_TAG = re.compile(
    rf"""</? (?= [a-z] [^<>]*+ > )
         (?: (?P<block>{_BLOCK_TAGS}) | (?P<cell>t[dh]) | {_INLINE_TAGS} ) {_ATTRIBUTES} >""",
    re.VERBOSE | re.IGNORECASE,
)
_NOT_SHOWN = re.compile(
    r"""<!-- (?: (?!<!--|-->) . )*+ -->
      | <!doctype \s [^<>]*+ >
      | <(script|style) \b [^<>]*+ > (?: (?!</?(?:script|style)) . )*+ </\1>
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
# Exports escape twice. The semicolon is required, or "?a=1&copy=2" would gain a ©.
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,32};)")
# Windows' quotation marks and dashes, if they were read as Latin-1.
_MISREAD = re.compile(r"[\x80-\x9f]+")
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff"
    r"\ufeff\ufffe\uffff\U000e0000-\U000e007f]"
)
# "u" and its dots as two characters. Normalising a whole text takes quadratic time on piled marks.
_MARK = re.compile(r"[\u0300-\u036f]")
_DECOMPOSED = re.compile(rf"\w{_MARK.pattern}{{1,4}}")


def clean(text: str) -> str:
    """Without markup, invisible characters and spare white space. Line breaks stay."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), text)
    if "<" in text:
        text = _TAG.sub(_gap, _NOT_SHOWN.sub("", text))
    if not text.replace("\n", "").isprintable():
        text = _MISREAD.sub(
            lambda found: found[0].encode("latin-1").decode("cp1252", "ignore"), text
        )
        text = _INVISIBLE.sub("", text)
    if _MARK.search(text):
        text = _DECOMPOSED.sub(lambda letter: unicodedata.normalize("NFC", letter[0]), text)
    lines = (" ".join(line.split()) for line in text.splitlines())
    return "\n".join(filter(None, lines))


def clean_line(text: str) -> str:
    return clean(text).replace("\n", " ")


def _gap(tag: re.Match[str]) -> str:
    return "\n" if tag["block"] else " " if tag["cell"] else ""
