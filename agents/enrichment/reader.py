"""From a URL to its text: fetches, then extracts."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager

import structlog

from agents.enrichment.extraction.pool import Pool
from agents.enrichment.fetching.failure import FetchFailure
from agents.enrichment.fetching.fetcher import Fetcher
from agents.enrichment.metrics import FETCH_SECONDS
from agents.enrichment.page import Page
from agents.enrichment.settings import EnrichmentSettings

log = structlog.get_logger()


@asynccontextmanager
async def open_reader(
    settings: EnrichmentSettings,
) -> AsyncIterator[Callable[[str], Awaitable[Page]]]:
    async with aclosing(Fetcher(settings)) as fetcher, aclosing(Pool(settings)) as pool:

        async def read_page(url: str) -> Page:
            try:
                with FETCH_SECONDS.time():
                    download = await fetcher.fetch(url)
            except FetchFailure as failure:
                log.info("page not fetched", outcome=failure.outcome.value, cause=failure.cause)
                return Page(failure.outcome)
            with download.body:
                return await pool.extract(download)

        yield read_page
