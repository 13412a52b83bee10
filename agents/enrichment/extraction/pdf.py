"""Reads the text layer of a PDF."""

import re

import pypdfium2

from agents.enrichment.page import Page
from agents.enrichment.text.cleaning import clean, clean_line
from schemas.enriched import MIN_TEXT_CHARS, FetchOutcome

# A PDF breaks every line, also in the middle of a sentence. A short line is a heading or an item.
_WRAPPED = re.compile(r"(?<=[^\n]{45})(?<![.!?:])\n|\n(?=[a-zäöü]{2})")


def read_pdf(body: bytes) -> Page:
    try:
        with pypdfium2.PdfDocument(body) as document:
            subject = document.get_metadata_value("Subject")
            text = clean("\n".join(map(_page_text, document)))
    except pypdfium2.PdfiumError:
        return Page(FetchOutcome.BROKEN_PDF)
    if len(text) < MIN_TEXT_CHARS:
        return Page(FetchOutcome.NO_TEXT, summary=clean_line(subject[:5000]))
    return Page(FetchOutcome.OK, _WRAPPED.sub(" ", text), "pdf")


def _page_text(page: pypdfium2.PdfPage) -> str:
    text: str = page.get_textpage().get_text_range()
    page.close()
    return text
