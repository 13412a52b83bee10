"""Compares an extracted text with its page, and puts back the prose that was passed over.

The extractors look for one article. They drop the later blocks of a lesson, its lead, boxes and
folded solutions, and any of these may hold the passage that decides the level.
"""

import re
from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

from lxml.html import HtmlElement

from agents.enrichment.extraction.blocks import Block, blocks, is_furniture
from agents.enrichment.extraction.junk import junk_kind
from agents.enrichment.text.cleaning import clean_extracted
from agents.text.sentences import sentences

_SENTENCE_END = re.compile(r"""[^\W\d]{3}[)"'“”«»]?[.!?](?:[\s"'“”«»]|$)""")
_LETTERS = re.compile(r"[^\W\d]{2,}")
_MIN_WORDS = 4
_LONG_WORDS = 12
"""From here on, a run of words is prose even without a full stop."""
_ANCHOR_CHARS = 40
"""A shorter block may match the text by chance."""
_UNSEEN = re.compile(r"display:\s*none|visibility:\s*hidden")

_Trigram = tuple[str, str, str]


class Coverage(NamedTuple):
    text: str
    has_player: bool = False
    """The main text embeds something that was not read."""


def complete(text: str, tree: HtmlElement) -> Coverage:
    """The text stays as it is unless prose is missing from it."""
    lines = text.splitlines()
    known: dict[_Trigram, int] = {}
    for number, line in enumerate(lines):
        known.update(dict.fromkeys(_trigrams(line), number))
    page = [block for block in blocks(tree) if block.is_player or _may_be_prose(block)]
    # Most blocks are a line of the text as they stand, and need no closer look.
    numbers = {line: number for number, line in enumerate(lines)}
    places = [numbers[b.text] if b.text in numbers else _place(b.text, known) for b in page]
    read = [
        block
        for block, place in zip(page, places, strict=True)
        if place is not None and len(block.text) >= _ANCHOR_CHARS
    ]
    if not read:
        return Coverage(text)
    main = _MainText(read)
    added: dict[int, list[str]] = defaultdict(list)
    after, has_player = -1, False
    for block, place in zip(page, places, strict=True):
        if block.is_player:
            has_player = has_player or (_is_seen(block.element) and main.holds(block.element))
        elif block.text in numbers:
            after = numbers[block.text] if len(block.text) >= _ANCHOR_CHARS else after
        elif main.holds(block.element):
            after = after if place is None else place
            if missing := _missing(block.text, known):
                added[after].append(missing)
                known.update(dict.fromkeys(_trigrams(missing), after))
    merged = added[-1] + [each for n, line in enumerate(lines) for each in (line, *added[n])]
    return Coverage("\n".join(merged), has_player)


class _MainText:
    """The part of a page that the extracted blocks belong to."""

    def __init__(self, read: list[Block]) -> None:
        self._chars: Counter[HtmlElement] = Counter()
        for block in read:
            for element in (block.element, *block.element.iterancestors()):
                self._chars[element] += len(block.text)
        total = max(self._chars.values())
        # From the inside out. A stray line from elsewhere must not widen the main text.
        around = [each for each, chars in self._chars.items() if chars > 0.8 * total]
        around.sort(key=lambda each: -len(list(each.iterancestors())))
        self._around = set(around)
        self._roots = set(_roots(around))
        parents = {each for b in read for each in (b.element, b.element.getparent())}
        self._parents = {each for each in parents if self._chars[each] > min(200, total / 10)}
        self._is_furniture = cache(is_furniture)
        self._classes = {None, *(block.element.get("class") for block in read)}

    def holds(self, element: HtmlElement) -> bool:
        is_plain = element.tag == "p" and element.get("class") in self._classes
        if is_plain and element.getparent() in self._parents:
            return True
        in_aside = False
        for each in (element, *element.iterancestors()):
            if each in self._roots:
                return not in_aside or each.tag == "article" or each in self._parents
            if each in self._around or self._is_furniture(each):
                return False
            in_aside = in_aside or each.tag == "aside"
        return False


def _roots(around: list[HtmlElement]) -> list[HtmlElement]:
    """Of the elements around the text, those up to its article or title, and all built alike."""
    marked = (
        [n for n, each in enumerate(around) if each.tag == "main" or each.get("role") == "main"]
        or [n for n, each in enumerate(around) if each.tag == "article"]
        or [n for n, each in enumerate(around) if any(map(_is_page_title, each.iter("h1")))]
    )
    roots = around[: max(marked[0] if marked else 0, around[0].tag == "p") + 1]
    for each in around:
        if (parent := each.getparent()) is not None:
            roots += [other for other in parent if other is not each and _is_alike(each, other)]
    # A site builder wraps each block of a lesson in boxes of its own.
    path = "/".join(each.tag if each.tag.isalnum() else "*" for each in reversed(around))
    for other in around[0].xpath(f"/{path}[@class]"):
        wrappers = (each for each in other.iterancestors() if each not in around)
        if (
            other is not around[0]
            and _is_alike(around[0], other)
            and not any(map(is_furniture, wrappers))
        ):
            roots.append(other)
    return roots


def _is_page_title(heading: HtmlElement) -> bool:
    """A heading that is a link is the site's logo."""
    return not heading.xpath(".//a | ancestor::a")


def _is_alike(one: HtmlElement, other: HtmlElement) -> bool:
    classes = one.get("class", "").split()
    has_same_classes = bool(classes) and classes == other.get("class", "").split()
    return (
        one.tag == other.tag
        and (has_same_classes or one.tag in ("article", "section"))
        and not is_furniture(other)
    )


def _may_be_prose(block: Block) -> bool:
    return block.text.count(" ") >= _MIN_WORDS - 1 and not block.is_links


def _missing(text: str, known: dict[_Trigram, int]) -> str:
    if all(each in known for each in _trigrams(text)):
        return ""
    lost = cleaned = clean_extracted(text)
    if any(each in known for each in _trigrams(cleaned)):
        comparable = filter(_trigrams, sentences(cleaned))
        lost = " ".join(each for each in comparable if _place(each, known) is None)
    words = len(_LETTERS.findall(lost))
    is_prose = words >= _LONG_WORDS or (words >= _MIN_WORDS and _SENTENCE_END.search(lost))
    return lost if is_prose and not junk_kind(cleaned) else ""


def _place(text: str, known: dict[_Trigram, int]) -> int | None:
    """The line where a text ends, if most of it was extracted."""
    trigrams = _trigrams(text)
    found = [known[each] for each in trigrams if each in known]
    return found[-1] if len(found) > len(trigrams) / 2 else None


def _trigrams(text: str) -> list[_Trigram]:
    words = text.split()
    return list(zip(words, words[1:], words[2:], strict=False))


def _is_seen(player: HtmlElement) -> bool:
    """Counters and helpers of scripts are frames too."""
    is_tiny = {player.get("width"), player.get("height")} & {"0", "1"}
    return not is_tiny and not _UNSEEN.search(player.get("style", ""))
