"""Tells what kind of document a download is, and reads it."""

import codecs
import re
from contextlib import suppress

from agents.enrichment.extraction.pdf import read_pdf
from agents.enrichment.extraction.web_page import judge, read_html
from agents.enrichment.page import Page
from agents.enrichment.settings import Extractor
from agents.enrichment.text.cleaning import clean_extracted
from schemas.enriched import FetchOutcome

_HTML = re.compile(r"<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_META_CHARSET = re.compile(r"""<meta[^<>]+charset=["']?([\w-]+)""", re.IGNORECASE)
# UTF-32 comes first, since its mark starts like that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def extract(body: bytes, media_type: str, charset: str | None, extractor: Extractor) -> Page:
    """The body counts for more than the declared type, which servers often get wrong."""
    body = body.removeprefix(codecs.BOM_UTF8)
    is_html = bool(_HTML.search(_decode(body[:1024], None)))
    if body[:1024].lstrip().startswith(b"%PDF-") or ("pdf" in media_type and not is_html):
        return read_pdf(body)
    text = _decode(body, charset)
    is_binary = "\0" in text[:1024]
    if is_html or ("html" in media_type and not is_binary):
        return read_html(text, extractor)
    if media_type == "text/plain" and not is_binary:
        return judge(clean_extracted(text))
    return Page(FetchOutcome.UNSUPPORTED_TYPE)


def _decode(body: bytes, charset: str | None) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if body.startswith(mark):
            return body.decode(encoding, "replace")
    text = body.decode("utf-8", "replace")
    invalid, beyond_ascii = text.count("\ufffd"), len(text) - len(text.encode("ascii", "ignore"))
    # Valid UTF-8 hardly arises by chance, so it outranks the declaration, even with a stray byte.
    if invalid <= beyond_ascii / 2:
        return text
    for declared in (charset or "", *_META_CHARSET.findall(text[:4096])):
        with suppress(LookupError, ValueError):
            if codecs.lookup(declared).name != "iso8859-1":  # browsers read that as cp1252
                return body.decode(declared)
    return body.decode("cp1252", "replace")
