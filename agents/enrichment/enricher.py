"""Enriches one learning object. The agent and the file commands both call this."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Literal

from structlog.contextvars import bound_contextvars

from agents.enrichment.metrics import FETCHES
from agents.enrichment.page import Page
from agents.enrichment.settings import EnrichmentSettings
from agents.enrichment.text.cleaning import clean, clean_line
from agents.enrichment.text.gist import keywords, summarize
from agents.enrichment.text.quality import measure
from schemas.enriched import MAX_TEXT_CHARS, EnrichedObject, FetchOutcome, TextKind
from schemas.incoming import LearningObject
from schemas.stamps import Stamp, Version

_LONG_CHARS = 100_000
"""Cleaning more than this would hold up the event loop."""


@dataclass(frozen=True)
class Enricher:
    read_page: Callable[[str], Awaitable[Page]] | None
    """None with fetching off."""

    async def enrich(self, sent: LearningObject, stamp: Stamp | None = None) -> EnrichedObject:
        """Waits for a bounded time. Whatever the URL leads to, the result names it in `fetch`."""
        description, given = await _clean(sent.description), await _clean(sent.full_text)
        page = Page(FetchOutcome.NOT_NEEDED) if given else await self._page(sent)
        FETCHES.labels(page.outcome).inc()

        source, full_text = _full_text(given, page)
        texts: dict[TextKind, str] = {"description": description, "full_text": full_text}
        return EnrichedObject(
            id=sent.id,
            version=stamp.version if stamp else Version(),
            stamp=stamp,
            entered_at=stamp.arrived_at if stamp else 0,
            title=clean_line(sent.title),
            url=sent.url,
            publisher=clean_line(sent.publisher),
            disciplines=tuple(filter(None, map(clean_line, sent.disciplines))),
            editorial_score=sent.editorial_score,
            bad_fields=sent.bad_fields,
            fetch=page.outcome,
            text_source=source,
            quality={kind: measure(text) for kind, text in texts.items() if text},
            description=description[:MAX_TEXT_CHARS],
            full_text=full_text[:MAX_TEXT_CHARS],
            summary=page.summary or summarize(full_text),
            keywords=page.keywords or keywords(full_text or description),
        )

    async def _page(self, sent: LearningObject) -> Page:
        if not sent.url:
            return Page(FetchOutcome.NO_URL)
        if not self.read_page:
            return Page(FetchOutcome.DISABLED)
        with bound_contextvars(id=sent.id):
            return await self.read_page(sent.url)


@asynccontextmanager
async def open_enricher(settings: EnrichmentSettings) -> AsyncIterator[Enricher]:
    if not settings.fetch:
        yield Enricher(None)
        return
    from agents.enrichment.reader import open_reader  # the HTTP libraries are slow to import

    async with open_reader(settings) as read_page:
        yield Enricher(read_page)


async def _clean(text: str) -> str:
    return await asyncio.to_thread(clean, text) if len(text) > _LONG_CHARS else clean(text)


def _full_text(
    given: str, page: Page
) -> tuple[Literal["given", "page", "pdf", "summary", "none"], str]:
    if given:
        return "given", given
    if page.text:
        return page.source, page.text
    return ("summary", page.summary) if page.summary else ("none", "")
