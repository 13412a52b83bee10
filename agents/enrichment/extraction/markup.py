"""Parses a page, and mends the markup that would hide its text from the extractors."""

import re

import trafilatura
from lxml.etree import HTMLParser, fromstring
from lxml.html import HtmlElement

# A browser shows what follows these, and the parser would drop it.
_END_TAGS = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_PHP_MESSAGE = re.compile(
    r"<b>(Warning|Notice|Deprecated|Strict Standards|(?:Fatal|Parse) error)</b>:"
    r"(?:[^<]|<(?!/?b>)){1,2000}? in <b>[^<>]{1,500}</b> on line <b>\d+</b>"
)
# Left open, each of these takes the rest of the page for its own text.
_RAW_TEXT = ("iframe", "script", "style", "textarea", "title")
# Left open, each of these takes the post in, and the extractors then drop both.
_DROPPED = ("aside", "button", "figure", "footer", "form", "label", "nav", "noscript", "select")
_CONTENT = re.compile(r"<(?:article|body|div|h[1-6]|main|p)[\s>]", re.IGNORECASE)


def without_noise(html: str) -> tuple[str, list[str]]:
    """The page without early end tags and PHP's messages, and the kinds of those messages."""
    html = _END_TAGS.sub("", html)
    messages = _PHP_MESSAGE.findall(html)
    return _PHP_MESSAGE.sub("", html) if messages else html, messages


def parse(html: str) -> HtmlElement | None:
    tree = _load(html)
    if tree is None:
        return None
    if (closed := _close_raw_text(html, tree)) and (again := _load(closed)) is not None:
        tree = again
    half = _paragraph_chars(tree) / 2
    for element in [each for each in tree.iter(*_DROPPED) if _paragraph_chars(each) > half]:
        if len(_tags(html, element.tag)) > len(_tags(html, f"/{element.tag}")):
            element.tag = "div"
            element.attrib.clear()
    if "mw-editsection" in html or "mwe-math" in html:
        _tidy_wiki(tree)
    return tree


def parser_gave_up(html: str, tree: HtmlElement) -> bool:
    """At 256 nested tags or a value of 10 MB, it silently drops the rest of the page."""
    if len(html) < 2_000_000 and _last_element(tree).xpath("count(ancestor::*)") < 200:
        return False  # far from both limits, which saves parsing twice
    parser = HTMLParser(encoding="utf-8")
    fromstring(html.encode(), parser)
    return bool(parser.error_log.filter_from_fatals())


def _load(html: str) -> HtmlElement | None:
    return trafilatura.load_html(html if "<html" in html[:300].lower() else f"<html>{html}")


def _close_raw_text(html: str, tree: HtmlElement) -> str | None:
    """The page with the missing end put before the next content, or None if none is missing."""
    last = _last_element(tree)
    if last.tag in _RAW_TEXT and _CONTENT.search(last.text or ""):
        closed_at = max(_tags(html, f"/{last.tag}"), default=-1)
        start = min((at for at in _tags(html, last.tag) if at > closed_at), default=-1)
        end = f"</{last.tag}>"
    else:
        start, end = html.find("<!--", html.rfind("-->") + 1), "-->"
    if start >= 0 and (content := _CONTENT.search(html, start)):
        return html[: content.start()] + end + html[content.start() :]
    return None


def _last_element(element: HtmlElement) -> HtmlElement:
    while (last := next(element.iterchildren("*", reversed=True), None)) is not None:
        element = last
    return element


def _tags(html: str, name: str) -> list[int]:
    return [tag.start() for tag in re.finditer(rf"<{name}[\s>]", html, re.IGNORECASE)]


def _paragraph_chars(element: HtmlElement) -> int:
    return sum(len(paragraph.text_content()) for paragraph in element.iter("p"))


def _tidy_wiki(tree: HtmlElement) -> None:
    """MediaWiki hides each formula behind a picture, and puts an edit link into each heading."""
    for element in tree.xpath("//span[contains(@class, 'mw-editsection')]"):
        element.drop_tree()
    for element in tree.xpath("//*[contains(@class, 'mwe-math-element')]"):
        formulas = element.xpath(".//math/@alttext | .//img/@alt")
        element.clear(keep_tail=True)
        element.text = formulas[0] if formulas else ""
