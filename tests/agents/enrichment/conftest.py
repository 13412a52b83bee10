from contextlib import aclosing

import pytest

from agents.enrichment.fetching import fetcher
from agents.enrichment.fetching.failure import FetchFailure
from agents.enrichment.settings import EnrichmentSettings
from tests.support.sites import Sites, StubResolver


@pytest.fixture
async def sites():
    async with Sites() as sites:
        yield sites


@pytest.fixture
def make_fetch(sites, monkeypatch):
    """Makes `fetch(url)`, which gives the body or the outcome. Only 127.0.0.1 is allowed."""
    monkeypatch.setattr(fetcher, "RETRY_PAUSES", (0.01, 0.01))

    def make(names=None, **options):
        settings = EnrichmentSettings(**{"fetch_allow": "127.0.0.1", **options})
        made = fetcher.Fetcher(settings, StubResolver(names or {}))
        sites.push_async_exit(aclosing(made))

        async def fetch(url):
            try:
                with (await made.fetch(url)).body as body:
                    return body.read()
            except FetchFailure as failure:
                return failure.outcome

        return fetch

    return make


@pytest.fixture
async def fetch(make_fetch):
    return make_fetch()
