"""Tells what kind of document a download is, and reads it."""

import re

from bs4.dammit import UnicodeDammit

from agents.enrichment.extraction.pdf import read_pdf
from agents.enrichment.extraction.web_page import judge, read_html
from agents.enrichment.page import Page
from agents.enrichment.settings import Extractor
from agents.enrichment.text.cleaning import clean
from schemas.enriched import FetchOutcome

_HTML = re.compile(rb"<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_UTF8_LETTER = re.compile(rb"[\xc3\xce-\xd1][\x80-\xbf]|\xe2\x80[\x80-\xbf]")


def extract(body: bytes, media_type: str, charset: str | None, extractor: Extractor) -> Page:
    """The body counts for more than the declared type, which servers often get wrong."""
    start = body[:1024]
    if start.lstrip().startswith(b"%PDF-"):
        return read_pdf(body)
    if _HTML.search(start):
        return read_html(_decode(body, charset), extractor)
    if "pdf" in media_type:
        return read_pdf(body)
    if "html" in media_type:
        return read_html(_decode(body, charset), extractor)
    if media_type == "text/plain":
        return judge(clean(_decode(body, charset)))
    return Page(FetchOutcome.UNSUPPORTED_TYPE)


def _decode(body: bytes, charset: str | None) -> str:
    text = body.decode("utf-8-sig", "replace")
    # Valid UTF-8 hardly arises by chance, so it outranks the declaration, even with a stray byte.
    if text.count("\ufffd") <= len(_UTF8_LETTER.findall(body)):
        return text
    declared = [charset] if charset else []
    return UnicodeDammit(body, user_encodings=declared, is_html=True).unicode_markup or text
