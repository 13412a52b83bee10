"""Quality and CPU time of the extraction, on real pages that are served from loopback.

    python -m benchmarks.extraction [FOLDER]

The folder holds gzipped pages and `expected.jsonl`, with snippets that each text must and must
not contain.
"""

import asyncio
import gzip
import json
import sys
import time
from collections import Counter
from pathlib import Path

import psutil

from agents.enrichment.enricher import open_enricher
from agents.enrichment.settings import EnrichmentSettings
from neutrality.logs import configure_logs
from schemas.incoming import LearningObject
from tests.support.sites import ARTICLE, Sites, html, reply

PAGES = Path(__file__).parents[2] / "shared" / "data" / "pages"
ROUNDS = 3


def f1(expected, texts):
    found = missed = wrong = 0
    for page, text in zip(expected, map(collapse, texts), strict=True):
        hits = sum(collapse(snippet) in text for snippet in page["with"])
        found, missed = found + hits, missed + len(page["with"]) - hits
        wrong += sum(collapse(snippet) in text for snippet in page["without"])
    return 2 * found / (2 * found + missed + wrong)


def collapse(text):
    return " ".join(text.split())


def cpu_seconds():
    """Of this process, with the fetcher and the server, and of the extraction processes."""
    children = psutil.Process().children()
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


async def measure(extractor, site, expected):
    settings = EnrichmentSettings(
        fetch_allow="127.0.0.1", extractor=extractor, extraction_processes=1
    )
    async with open_enricher(settings) as enricher:

        def enrich(name):
            return enricher.enrich(LearningObject(id=name, url=f"{site.origin}/{name}"))

        await enrich("warm-up")  # short, so that both extractors are imported
        before = cpu_seconds()
        results = await asyncio.gather(*(enrich(page["file"]) for page in expected))
        cpu_ms = (cpu_seconds() - before) * 1000 / len(expected)
        memory = max(child.memory_info().rss for child in psutil.Process().children())
    score = f1(expected, [result.full_text for result in results])
    outcomes = dict(Counter(result.fetch.value for result in results))
    print(f"{extractor:7} F1 {score:.3f}  {cpu_ms:4.0f} ms a page  {memory >> 20} MB  {outcomes}")
    return score, cpu_ms


async def main(folder):
    expected = [json.loads(line) for line in (folder / "expected.jsonl").read_bytes().splitlines()]
    routes = {
        f"/{page['file']}": reply(gzip.decompress((folder / page["file"]).read_bytes()))
        for page in expected
    }
    ours, goose = [], []
    async with Sites() as sites:
        site = await sites.serve({**routes, "/warm-up": reply(html(ARTICLE[:100]))})
        for _ in range(ROUNDS):
            ours.append(await measure("auto", site, expected))
            goose.append(await measure("goose3", site, expected))
    (score, cpu), (goose_score, goose_cpu) = min(ours), min(goose)
    print(f"F1 on {len(expected)} pages: {score:.3f} (target: 0.93; goose3: {goose_score:.3f})")
    print(f"CPU time against goose3: {cpu / goose_cpu:.2f} (target: 0.5 or less)")


if __name__ == "__main__":
    configure_logs("warning")
    asyncio.run(main(Path(sys.argv[1]) if sys.argv[1:] else PAGES))
