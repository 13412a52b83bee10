"""What reading a URL gives."""

from typing import Literal, NamedTuple

from schemas.enriched import FetchOutcome


class Page(NamedTuple):
    """Its texts are cleaned. `text` is empty unless the outcome is `ok`."""

    outcome: FetchOutcome
    text: str = ""
    source: Literal["page", "pdf"] = "page"
    summary: str = ""
    """The page's description of itself."""
    keywords: tuple[str, ...] = ()
