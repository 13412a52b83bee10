"""Reads the text layer of a PDF."""

import re

import pypdfium2
from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

from agents.enrichment.extraction.pdf_letters import read_letters
from agents.enrichment.page import Page
from agents.enrichment.text.cleaning import clean_extracted, clean_line
from schemas.enriched import MIN_TEXT_CHARS, FetchOutcome

# A PDF breaks every line, also in the middle of a sentence. A short line is a heading or an item.
_WRAPPED = re.compile(r"(?<=[^\n]{45})(?<![.!?:])\n|\n(?=[a-zäöü]{2})")


def read_pdf(body: bytes) -> Page:
    try:
        with pypdfium2.PdfDocument(body) as document:
            subject = document.get_metadata_value("Subject")
            pages = list(map(_read_page, document))
    except pypdfium2.PdfiumError:
        return Page(FetchOutcome.BROKEN_PDF)
    text = clean_extracted("\n".join(text for text, _ in pages))
    if len(text) < MIN_TEXT_CHARS:
        return Page(FetchOutcome.NO_TEXT, summary=clean_line(subject[:5000]))
    outcome = FetchOutcome.NO_TEXT if any(has_gap for _, has_gap in pages) else FetchOutcome.OK
    return Page(outcome, _WRAPPED.sub(" ", text), "pdf")


def _read_page(page: pypdfium2.PdfPage) -> tuple[str, bool]:
    """Its text, and whether some is missing: it has glyph numbers, or it is a scan."""
    text, is_whole = read_letters(page.get_textpage())
    is_scan = len(text.strip()) < MIN_TEXT_CHARS and _picture_share(page) > 0.5
    page.close()
    return text, is_scan or not is_whole


def _picture_share(page: pypdfium2.PdfPage) -> float:
    boxes = (each.get_bounds() for each in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return float(area / (page.get_width() * page.get_height()))
