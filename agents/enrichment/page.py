"""What reading a URL gives."""

from typing import Literal, NamedTuple

from schemas.enriched import FetchOutcome


class Page(NamedTuple):
    """Its texts are cleaned. With an outcome other than `ok`, `text` is at most a part."""

    outcome: FetchOutcome
    text: str = ""
    source: Literal["page", "pdf"] = "page"
    summary: str = ""
    """The page's description of itself."""
    keywords: tuple[str, ...] = ()
