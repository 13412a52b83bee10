"""Finds the main text of an HTML page, and what the page says about itself."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import trafilatura
from lxml.etree import HTMLParser, fromstring
from lxml.html import HtmlElement

from agents.enrichment.extraction.junk import junk_kind
from agents.enrichment.page import Page
from agents.enrichment.settings import Extractor
from agents.enrichment.text.cleaning import clean, clean_line
from agents.enrichment.text.gist import KEYWORDS
from schemas.enriched import MIN_TEXT_CHARS, FetchOutcome

SHORT_CHARS = 300
"""A shorter text may be only a part of the content, or the links around a video."""

_MAX_META_CHARS = 5000
# On a page with little else, trafilatura would take these for the text.
_MENUS = "//nav | //footer | //*[@role='navigation']"
_BREAKS_GOOSE = re.compile(
    r"<\?xml[^<>]*>|<meta[^<>]*charset[^<>]*>|[\x00-\x08\x0b\x0c\x0e-\x1f]", re.IGNORECASE
)
# A browser shows what follows these, and the parser would drop it.
_END_TAGS = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
# Behind these, the page's metadata is still that of the material.
_CURTAINS = (FetchOutcome.NO_TEXT, FetchOutcome.COOKIE_WALL, FetchOutcome.NEEDS_JAVASCRIPT)


def read_html(html: str, extractor: Extractor) -> Page:
    html = _END_TAGS.sub("", html)
    tree = trafilatura.load_html(html if "<html" in html[:300].lower() else f"<html>{html}")
    if tree is None:
        return Page(FetchOutcome.EXTRACTION_FAILED if html.strip() else FetchOutcome.NO_TEXT)
    meta = _metadata(tree)
    summary = max(meta.get("description", ""), meta.get("og:description", ""), key=len)
    summary = "" if junk_kind(summary) else summary
    keywords = [word.strip()[:100] for word in re.split("[,;]", meta.get("keywords", ""))]

    page = _best(_attempts(tree, html, extractor))
    if page.outcome not in (FetchOutcome.OK, *_CURTAINS):
        return page
    if page.text and meta.get("og:type", "").startswith("video"):
        # Nobody has watched the video, however much text stands around it.
        is_links = summary and len(page.text) < SHORT_CHARS
        page = Page(FetchOutcome.NO_TEXT, "" if is_links else page.text)
    elif page.text and _parser_gives_up(html):
        page = Page(FetchOutcome.EXTRACTION_FAILED, page.text)
    return page._replace(summary=summary, keywords=tuple(filter(None, keywords))[:KEYWORDS])


def judge(text: str) -> Page:
    """A page with this text, if it is content."""
    if kind := junk_kind(text):
        return Page(kind)
    return (
        Page(FetchOutcome.OK, text) if len(text) >= MIN_TEXT_CHARS else Page(FetchOutcome.NO_TEXT)
    )


def _attempts(tree: HtmlElement, html: str, extractor: Extractor) -> Iterator[str]:
    if extractor == "auto":
        yield trafilatura.extract(tree, include_comments=False, prune_xpath=_MENUS) or ""
    # Never pass goose3 the URL or an empty page: it would fetch by itself, past every guard.
    yield _goose().extract(raw_html=_BREAKS_GOOSE.sub("", html) or "<html/>").cleaned_text


def _best(attempts: Iterator[str]) -> Page:
    first = clean(next(attempts))
    page = judge(first)
    if len(page.text) >= SHORT_CHARS:
        return page
    second = judge(clean(next(attempts, "")))
    if page.outcome not in (FetchOutcome.OK, FetchOutcome.NO_TEXT):
        # Only what is not part of the junk counts: a wall may have lost its notice in goose3.
        new_chars = sum(len(line) for line in second.text.splitlines() if line not in first)
        return second if new_chars >= SHORT_CHARS else page
    return page if len(page.text) > len(second.text) else second


def _parser_gives_up(html: str) -> bool:
    """At 256 nested tags or a value of 10 MB, it silently drops the rest of the page."""
    parser = HTMLParser(encoding="utf-8")
    fromstring(html.encode(), parser)
    return bool(parser.error_log.filter_from_fatals())


def _metadata(tree: HtmlElement) -> dict[str, str]:
    return {
        (tag.get("name") or tag.get("property") or "").lower(): clean_line(
            content[:_MAX_META_CHARS]
        )
        for tag in tree.iter("meta")
        if (content := tag.get("content"))
    }


@cache
def _goose() -> Any:
    from goose3 import Goose  # most pages never need it

    return Goose({"target_language": "de", "use_meta_language": False})
