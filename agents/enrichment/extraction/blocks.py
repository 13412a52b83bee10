"""Splits a page into the runs of text that a browser sets apart, and tells what each stands in."""

import re
from functools import lru_cache
from typing import NamedTuple

from lxml.html import HtmlElement

_INLINE = frozenset(
    {"a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em"}
    | {"font", "i", "img", "ins", "kbd", "mark", "nobr", "q", "s", "samp", "small", "span"}
    | {"strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"}
)
_PLAYERS = frozenset({"applet", "audio", "embed", "frame", "iframe", "object", "video"})
_NO_PROSE = frozenset(
    {"button", "dialog", "footer", "head", "math", "nav", "noscript", "script", "select", "style"}
    | {"svg", "template", "textarea"}
)
# Words in a class, id or role that name a site's own furniture, or what its visitors wrote.
_FURNITURE = re.compile(
    r"(?<![a-z])(?:ads?|advert\w*|anzeige|werbung|banner|bio|byline|meta|nav\w*|menu|tags|cta|abo"
    r"|promo\w*|popup|modal|dialog|respond|reply|login|search|more|rating|complementary|contentinfo)"
    r"(?![a-z])|author|autor|breadcrumb|comment(?!ary)|kommentare|consent|cookie|copyright|credit"
    r"|disclaimer|footer|newsletter|paywall|recommend|related|share|sharing|sidebar|social"
    r"|subscri"
)
_HEADINGS = ("h2", "h3", "h4", "h5")
_LINK_TO_OTHER_PAGE = "(.//a | ancestor-or-self::a)[text()|*][@href[not(contains(., '#'))]]"
_MAX_TEASER_CHARS = 500


class Block(NamedTuple):
    element: HtmlElement
    """The nearest element around the text that is not inline."""
    text: str
    link_chars: int
    is_player: bool = False
    """A frame, video or the like. It has no text."""

    @property
    def is_links(self) -> bool:
        return self.link_chars > len(self.text) / 2


def blocks(root: HtmlElement) -> list[Block]:
    """In the page's order, without menus, footers and code."""
    found: list[Block] = []
    parts: list[str] = []
    links: list[str] = []

    def end_block(element: HtmlElement) -> None:
        if text := " ".join("".join(parts).split()):
            found.append(Block(element, text, len(" ".join("".join(links).split()))))
        parts.clear()
        links.clear()

    def walk(element: HtmlElement, block: HtmlElement, in_link: bool) -> None:
        add(element.text, in_link)
        for child in element:
            tag = child.tag
            if tag == "br":
                add(" ", in_link)
            elif tag in _INLINE:
                walk(child, block, in_link or (tag == "a" and "href" in child.attrib))
            elif tag in _PLAYERS:
                found.append(Block(child, "", 0, is_player=True))
            elif tag not in _NO_PROSE and isinstance(tag, str):
                if parts:
                    end_block(block)
                walk(child, child, in_link)
                if parts:
                    end_block(child)
            add(child.tail, in_link)

    def add(text: str | None, in_link: bool) -> None:
        if text and (parts or not text.isspace()):
            parts.append(text)
            if in_link:
                links.append(text)

    walk(root, root, in_link=False)
    end_block(root)
    return found


def is_furniture(element: HtmlElement) -> bool:
    names = f"{element.get('class', '')} {element.get('id', '')} {element.get('role', '')}".lower()
    return _names_furniture(names[:500]) or _is_teaser(element, names)


def _is_teaser(element: HtmlElement, names: str) -> bool:
    """Whether it is about another page. A teaser without a link is the lead of this one."""
    if "teaser" in names:
        return element.find(".//a") is not None
    title = next((each for each in element.iter("a", *_HEADINGS) if _is_title(each)), None)
    return bool(
        title is not None
        and title.xpath(_LINK_TO_OTHER_PAGE)
        and element.xpath("string-length(normalize-space())") < _MAX_TEASER_CHARS
    )


def _is_title(element: HtmlElement) -> bool:
    return element.tag != "a" or any(n in element.get("class", "") for n in ("title", "headline"))


@lru_cache(maxsize=1000)
def _names_furniture(names: str) -> bool:
    return bool(_FURNITURE.search(names))
