"""A learning object after enrichment."""

from enum import StrEnum
from typing import Literal

from schemas.base import Event, Model, Version
from schemas.levels import Level

TextKind = Literal["description", "full_text"]
TEXT_KINDS: tuple[TextKind, ...] = ("description", "full_text")

MIN_TEXT_CHARS = 60
"""A shorter text is not rated."""
MAX_TEXT_CHARS = 200_000
"""Enrichment cuts a longer text here, so that every event fits into a Kafka record."""


class FetchOutcome(StrEnum):
    OK = "ok"
    NOT_NEEDED = "not_needed"
    NO_URL = "no_url"
    DISABLED = "disabled"


class TextQuality(Model):
    chars: int
    """The text's length before any cut."""
    smog: float | None = None
    emotionality: float | None = None


class Material(Event):
    """What every stage passes on about a learning object."""

    version: Version = Version()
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
