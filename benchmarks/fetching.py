"""What one host that never answers costs twenty others, with the default settings.

    python -m benchmarks.fetching [OBJECTS]

Objects pass through the stage's slots in their order, as in the service, with extraction. Each
host that works takes a simulated half second for a page.
"""

import asyncio
import sys
import time
from collections import Counter
from itertools import cycle, islice

from agents.enrichment.enricher import open_enricher
from agents.enrichment.settings import EnrichmentSettings
from neutrality.logs import configure_logs
from schemas.enriched import FetchOutcome
from schemas.incoming import LearningObject
from tests.support.sites import ARTICLE, Sites, html, reply, silence

HOSTS = 20
PAGE_SECONDS = 0.5
OBJECTS = 8000
"""Enough that the silent host's objects alone would fill every slot."""


async def pages_per_second(sites, rounds):
    settings = EnrichmentSettings(fetch_allow="127.0.0.0/8")
    stream = enumerate(islice(cycle(sites), rounds * len(sites)))
    outcomes = Counter()
    started = last_page = time.monotonic()

    async def slot(enricher):
        nonlocal last_page
        for number, site in stream:
            sent = LearningObject(id=str(number), url=f"{site.origin}/{number}")
            outcome = (await enricher.enrich(sent)).fetch
            outcomes[outcome.value] += 1
            if outcome == FetchOutcome.OK:
                last_page = time.monotonic()

    async with open_enricher(settings) as enricher:
        await asyncio.gather(*(slot(enricher) for _ in range(settings.enrichment_concurrency)))
    rate = outcomes["ok"] / (last_page - started)
    print(f"{len(sites)} hosts: {rate:.0f} pages a second  {dict(outcomes)}")
    return rate


async def main(objects):
    page = {"*": reply(html(ARTICLE), delay=PAGE_SECONDS)}
    async with Sites() as sites:
        working = [await sites.serve(page, f"127.0.1.{number + 1}") for number in range(HOSTS)]
        silent = await sites.serve({"*": silence, "/robots.txt": silence}, "127.0.2.1")
        alone = await pages_per_second(working, objects // HOSTS)
        beside = await pages_per_second([silent, *working], objects // HOSTS)
    print(f"Throughput kept beside a silent host: {beside / alone:.0%} (target: 90%)")


if __name__ == "__main__":
    configure_logs("warning")
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else OBJECTS))
