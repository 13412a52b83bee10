"""Finds the main text of an HTML page, and what the page says about itself."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import trafilatura
from lxml.html import HtmlElement

from agents.enrichment.extraction import markup, stand_ins
from agents.enrichment.extraction.coverage import complete
from agents.enrichment.extraction.junk import is_about, junk_kind
from agents.enrichment.page import Page
from agents.enrichment.settings import Extractor
from agents.enrichment.text.cleaning import clean_extracted, clean_line
from agents.enrichment.text.gist import KEYWORDS
from schemas.enriched import MAX_TEXT_CHARS, MIN_TEXT_CHARS, FetchOutcome

SHORT_CHARS = 300
"""A shorter text may be only a part of the content, or the links around a video."""

_MAX_META_CHARS = 5000
# On a page with little else, trafilatura would take these for the text.
_MENUS = "//nav | //footer | //*[@role='navigation']"
_BREAKS_GOOSE = re.compile(
    r"<\?xml[^<>]*>|<meta[^<>]*charset[^<>]*>|[\x00-\x08\x0b\x0c\x0e-\x1f]", re.IGNORECASE
)
# Behind these, the page's metadata is still that of the material.
_CURTAINS = (FetchOutcome.NO_TEXT, FetchOutcome.COOKIE_WALL, FetchOutcome.NEEDS_JAVASCRIPT)


def read_html(source: str, extractor: Extractor) -> Page:
    html, php_messages = markup.without_noise(source)
    tree = markup.parse(html)
    if tree is None:
        if php_messages:
            return Page(FetchOutcome.ERROR_PAGE)
        return Page(FetchOutcome.EXTRACTION_FAILED if html.strip() else FetchOutcome.NO_TEXT)
    meta = _metadata(tree)
    summary = max(meta.get("description", ""), meta.get("og:description", ""), key=len)
    summary = "" if junk_kind(summary) else summary
    keywords = [word.strip()[:100] for word in re.split("[,;]", meta.get("keywords", ""))]

    page = _main_text(tree, html, extractor)
    is_short = len(page.text) < SHORT_CHARS
    if stand_ins.is_bot_wall(tree, meta, page.text):
        return Page(FetchOutcome.BOT_CHECK)
    if stand_ins.forwards(tree):
        return Page(FetchOutcome.BAD_REDIRECT, "" if is_short else page.text)
    if php_messages and page == Page(FetchOutcome.NO_TEXT):
        return Page(FetchOutcome.ERROR_PAGE)
    if page.outcome not in (FetchOutcome.OK, *_CURTAINS):
        return page
    if page.text and meta.get("og:type", "").startswith("video"):
        # Nobody has watched the video, however much text stands around it.
        page = Page(FetchOutcome.NO_TEXT, "" if summary and is_short else page.text)
    elif page.text and ("Fatal error" in php_messages or markup.parser_gave_up(html, tree)):
        page = Page(FetchOutcome.EXTRACTION_FAILED, page.text)
    if not page.text and stand_ins.is_site_blurb(summary, tree, meta):
        return page
    return page._replace(summary=summary, keywords=tuple(filter(None, keywords))[:KEYWORDS])


def judge(text: str) -> Page:
    """A page with this text, if it is content."""
    if kind := junk_kind(text):
        return Page(kind)
    return (
        Page(FetchOutcome.OK, text) if len(text) >= MIN_TEXT_CHARS else Page(FetchOutcome.NO_TEXT)
    )


def _main_text(tree: HtmlElement, html: str, extractor: Extractor) -> Page:
    page = _best(_attempts(tree, html, extractor))
    if page.outcome in (FetchOutcome.COOKIE_WALL, FetchOutcome.NEEDS_JAVASCRIPT):
        # The notice may hide more than this post, so the outcome stays.
        posts = (judge(clean_extracted(each)).text for each in stand_ins.marked_posts(tree))
        beside = (each for each in posts if not is_about(page.outcome, each))
        return Page(page.outcome, max(beside, key=len, default=""))
    if 0 < len(page.text) < SHORT_CHARS and stand_ins.is_menu(page.text, tree):
        return Page(FetchOutcome.NO_TEXT)
    # goose3 alone stays as the WLO study ran it, and the end of a longer text is cut anyway.
    if extractor == "goose3" or not 0 < len(page.text) <= MAX_TEXT_CHARS:
        return page
    text, has_player = complete(page.text, tree)
    return Page(FetchOutcome.NO_TEXT if has_player else FetchOutcome.OK, text)


def _attempts(tree: HtmlElement, html: str, extractor: Extractor) -> Iterator[str]:
    if extractor == "auto":
        yield trafilatura.extract(tree, include_comments=False, prune_xpath=_MENUS) or ""
    # Never pass goose3 the URL or an empty page: it would fetch by itself, past every guard.
    yield _goose().extract(raw_html=_BREAKS_GOOSE.sub("", html) or "<html/>").cleaned_text


def _best(attempts: Iterator[str]) -> Page:
    first = clean_extracted(next(attempts))
    page = judge(first)
    if len(page.text) >= SHORT_CHARS:
        return page
    second = judge(clean_extracted(next(attempts, "")))
    if page.outcome not in (FetchOutcome.OK, FetchOutcome.NO_TEXT):
        # Only what is not part of the junk counts: a wall may have lost its notice in goose3.
        new_chars = sum(len(line) for line in second.text.splitlines() if line not in first)
        return second if new_chars >= SHORT_CHARS else page
    return page if len(page.text) > len(second.text) else second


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
