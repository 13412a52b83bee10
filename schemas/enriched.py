"""A learning object after enrichment."""

from enum import StrEnum
from typing import Literal

from schemas.base import Event, Model
from schemas.levels import Level
from schemas.stamps import Stamp, Version

TextKind = Literal["description", "full_text"]
TEXT_KINDS: tuple[TextKind, ...] = ("description", "full_text")

MIN_TEXT_CHARS = 60
"""A shorter text is not rated."""
MAX_TEXT_CHARS = 200_000
"""Enrichment cuts a longer text here, so that every event fits into a Kafka record."""


class FetchOutcome(StrEnum):
    """What became of an object's URL. docs/enrichment.md explains each value."""

    OK = "ok"

    # Nothing was fetched.
    NOT_NEEDED = "not_needed"
    NO_URL = "no_url"
    DISABLED = "disabled"
    INVALID_URL = "invalid_url"
    REFUSED_ADDRESS = "refused_address"
    ROBOTS_DISALLOWED = "robots_disallowed"
    HOST_DOWN = "host_down"
    HOST_BUSY = "host_busy"

    # The download failed.
    UNKNOWN_HOST = "unknown_host"
    CONNECTION_FAILED = "connection_failed"
    TLS_ERROR = "tls_error"
    TIMEOUT = "timeout"
    BAD_REDIRECT = "bad_redirect"
    BAD_RESPONSE = "bad_response"
    NOT_FOUND = "not_found"
    FORBIDDEN = "forbidden"
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    TOO_LARGE = "too_large"

    # The download holds nothing to rate.
    UNSUPPORTED_TYPE = "unsupported_type"
    NO_TEXT = "no_text"
    COOKIE_WALL = "cookie_wall"
    NEEDS_JAVASCRIPT = "needs_javascript"
    LOGIN_PAGE = "login_page"
    BOT_CHECK = "bot_check"
    ERROR_PAGE = "error_page"
    BROKEN_PDF = "broken_pdf"
    EXTRACTION_TIMEOUT = "extraction_timeout"
    EXTRACTION_FAILED = "extraction_failed"


class TextQuality(Model):
    chars: int
    """The text's length before any cut."""
    smog: float | None = None
    """The German SMOG index: about the school year that a reader needs."""
    emotionality: float | None = None
    """The share of emotive words, from 0 to 1."""


class Material(Event):
    """What every stage passes on about a learning object."""

    version: Version = Version()
    stamp: Stamp | None = None
    """What decides the order of the object's events. Null outside Kafka."""
    entered_at: int = 0
    """When the object reached Kafka, in epoch milliseconds. 0 outside Kafka."""
    title: str = ""
    url: str = ""
    publisher: str = ""
    disciplines: tuple[str, ...] = ()
    editorial_score: Level | None = None
    """The score that came with the object. No rater sees it."""
    fetch: FetchOutcome = FetchOutcome.NOT_NEEDED
    text_source: Literal["given", "page", "pdf", "summary", "none"] = "none"
    """Where the full text came from."""
    quality: dict[TextKind, TextQuality] = {}
    bad_fields: dict[str, str] = {}
    """The fields of the learning object that were cut or left out, each with the reason."""
    retry: int = 0
    """Which retry of a failed rating this is. 0 for the first try."""

    def material(self) -> dict[str, object]:
        """These fields alone, to build the next stage's event from."""
        return {name: getattr(self, name) for name in Material.model_fields}


class EnrichedObject(Material):
    """On `neutrality-enriched`, and the output of `neutrality enrich`."""

    description: str = ""
    full_text: str = ""
    summary: str = ""
    keywords: tuple[str, ...] = ()

    @property
    def texts(self) -> dict[TextKind, str]:
        """The texts that are not empty."""
        return {kind: text for kind in TEXT_KINDS if (text := getattr(self, kind))}
