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
    r"""<!-- (?P<comment> (?: (?!<!--|-->) . )*+ ) -->
      | <!doctype \s [^<>]*+ >
      | <(?P<tag>script|style) \b [^<>]*+ >
        (?P<code> (?: (?!</?(?:script|style)) . )*+ ) </(?P=tag)>
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_IS_HTML = re.compile(rf"</(?:{_BLOCK_TAGS}|{_INLINE_TAGS})>|<br\b", re.IGNORECASE)
_STRING_OR_COMMENT = re.compile(
    r""" "[^"\n]*+" | '[^'\n]*+' | `[^`]*+` | (?<!:)//[^\n]*+ | /\* (?: (?!/\*|\*/) . )*+ \*/ """,
    re.VERBOSE | re.DOTALL,
)
_SYNTAX = re.compile(r"[={;]|\w\(")
_WORDS = re.compile(r"[^\W\d]\s+[^\W\d]")
# The end of a sentence, or more bare words in a row than code has.
_PROSE = re.compile(r"[^\W\d] [^\W\d]{2,40}+[.!?](?![\w.(])|\b(?:[^\W\d]{2,40}+ ){4}[^\W\d]{2}")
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
    is_html = bool(_IS_HTML.search(text))
    if is_html:
        text = _without_code(text, is_html=True)
    text = _unescape(text)
    # In HTML, an escaped tag is shown. Without any real tag, an export has escaped them all.
    return _plain(_without_code(text, is_html=not is_html and bool(_IS_HTML.search(text))))


def clean_extracted(text: str) -> str:
    """The same for what a page or PDF shows, where even a comment is there to be read."""
    return _plain(_without_code(_unescape(text), is_html=False))


def clean_line(text: str) -> str:
    return clean(text).replace("\n", " ")


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), text)


def _without_code(text: str, is_html: bool) -> str:
    return _NOT_SHOWN.sub(lambda found: found[0] if _is_prose(found, is_html) else "", text)


def _is_prose(found: re.Match[str], is_html: bool) -> bool:
    """A lesson about HTML names these tags in its sentences, and what lies between is its text."""
    inner = found["comment"] or found["code"] or ""
    before = found.string[max(found.start() - 2, 0) : found.start()]
    in_sentence = before[:1].isalpha() and before[1:] == " "
    if is_html and not in_sentence:
        inner = _STRING_OR_COMMENT.sub('""', found["code"] or "")
    if found["comment"] and not in_sentence:
        return bool(_PROSE.search(inner))
    return bool(_PROSE.search(inner) or (_WORDS.search(inner) and not _SYNTAX.search(inner)))


def _plain(text: str) -> str:
    if "<" in text:
        text = _TAG.sub(_gap, text)
    if not text.replace("\n", "").isprintable():
        text = _MISREAD.sub(
            lambda found: found[0].encode("latin-1").decode("cp1252", "ignore"), text
        )
        text = _INVISIBLE.sub("", text)
    if _MARK.search(text):
        text = _DECOMPOSED.sub(lambda letter: unicodedata.normalize("NFC", letter[0]), text)
    lines = (" ".join(line.split()) for line in text.splitlines())
    return "\n".join(filter(None, lines))


def _gap(tag: re.Match[str]) -> str:
    return "\n" if tag["block"] else " " if tag["cell"] else ""
