"""Recognises by its markup, in any language, a page that only stands in for the material."""

import re

from lxml.html import HtmlElement

from agents.enrichment.extraction.blocks import blocks
from agents.enrichment.extraction.junk import gives_notice
from schemas.enriched import FetchOutcome

_MAX_WALL_CHARS = 3000
# Anubis, Cloudflare, DDoS-Guard and PerimeterX. Pages that they let through lack these.
_CHALLENGE_IDS = {
    "anubis_challenge",
    "challenge-error-text",
    "cf-challenge-running",
    "challenge-running",
    "ddg-captcha",
    "px-captcha",
}
_REFRESH = re.compile(r"\s*(\d{0,9})[.\d]*\s*[;,]\s*\S")
_MAX_FORWARD_SECONDS = 30
"""A page that waits longer is there to be read."""
_NAMELESS = re.compile(
    r"[-–|] ?\w+|youtube|vimeo|tiktok|dailymotion|twitch|peertube", re.IGNORECASE
)
# Video sites also put these on the page of a video that has no description.
_BLURB = re.compile(
    r"^auf youtube findest du|^enjoy the videos and music you love|^teile deine videos mit freunden"
    r"|^share your videos with friends|on vimeo, the home for|auf vimeo, dem zuhause"
    r"|^peertube, an activitypub",
    re.IGNORECASE,
)


def is_bot_wall(tree: HtmlElement, meta: dict[str, str], text: str) -> bool:
    if len(text) > _MAX_WALL_CHARS:
        return False
    headings = (each.text_content() for each in tree.iter("title", "h1"))
    return not _CHALLENGE_IDS.isdisjoint(tree.xpath("//@id")) or (
        "noindex" in meta.get("robots", "").lower()
        and any(gives_notice(FetchOutcome.BOT_CHECK, each[:200]) for each in headings)
    )


def forwards(tree: HtmlElement) -> bool:
    """Whether a browser leaves the page at once for another address."""
    for tag in tree.iter("meta"):
        refresh = _REFRESH.match(tag.get("content", ""))
        if (
            refresh
            and tag.get("http-equiv", "").lower() == "refresh"
            and not tag.xpath("ancestor::noscript")
        ):
            return int(refresh[1] or 0) <= _MAX_FORWARD_SECONDS
    return False


def is_site_blurb(summary: str, tree: HtmlElement, meta: dict[str, str]) -> bool:
    """Whether a description is of the site: a page whose title names nothing else has no other."""
    title = meta.get("og:title") or " ".join(tree.findtext(".//title", "").split())
    return bool(
        _BLURB.search(summary) or _NAMELESS.fullmatch(title) or title == meta.get("og:site_name")
    )


def is_menu(text: str, tree: HtmlElement) -> bool:
    """Whether a short text is little but the labels of links."""
    rest = "".join(text.split())
    chars = len(rest)
    labels = {"".join(link.text_content().split()) for link in tree.iter("a")}
    for label in sorted((each for each in labels if len(each) <= 40), key=len, reverse=True):
        rest = rest.replace(label, "")
    return len(rest) < chars / 4


def marked_posts(tree: HtmlElement) -> list[str]:
    """The text of each element that the page marks as its content."""
    posts = tree.xpath(
        "//article | //main | //*[@role='main' or @class='post' or @id='content'"
        " or contains(@class, 'entry-content')]"
    )
    return [
        "\n".join(block.text for block in blocks(post) if block.text and not block.is_links)
        for post in posts[:10]
    ]
