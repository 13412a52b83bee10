"""Quality and CPU time of the extraction, on real pages that are served from loopback.

    python -m benchmarks.extraction [FOLDER]

The folder holds gzipped pages and `expected.jsonl`, with snippets that each text must and must
not contain. The snippets also show where the main text is, so that a slanted paragraph can be
planted in it.
"""

import asyncio
import gzip
import json
import sys
import time
from collections import Counter
from pathlib import Path

import lxml.html
import psutil
from bs4 import UnicodeDammit

from agents.enrichment.enricher import open_enricher
from agents.enrichment.settings import EnrichmentSettings
from neutrality.logs import configure_logs
from schemas.incoming import LearningObject
from tests.support.sites import ARTICLE, Sites, html, reply

PAGES = Path(__file__).parents[2] / "shared" / "data" / "pages"
ROUNDS = 3
SLANTED = (
    "Wer das anders sieht, ist ein ahnungsloser Spinner und sollte in unserem Land gar nicht erst "
    "mitreden dürfen."
)
PLACES = ("start", "middle", "end")
BLOCKS = ("p", "div", "ul", "ol", "dl", "table", "blockquote", "pre", "h1", "h2", "h3", "h4")


def f1(expected, texts):
    found = missed = wrong = 0
    for page, text in zip(expected, map(collapse, texts), strict=True):
        hits = sum(collapse(snippet) in text for snippet in page["with"])
        found, missed = found + hits, missed + len(page["with"]) - hits
        wrong += sum(collapse(snippet) in text for snippet in page["without"])
    return 2 * found / (2 * found + missed + wrong)


def collapse(text):
    return " ".join(text.split())


def plant(body, snippets, place):
    """The page with the paragraph before the first, or after the middle or last, snippet's block.

    No extractor has a say in the place. None if no snippet is found in the markup.
    """
    source = UnicodeDammit(body, ["utf-8"], is_html=True).unicode_markup
    tree = lxml.html.document_fromstring(source.encode(), lxml.html.HTMLParser(encoding="utf-8"))
    texts = {
        block: collapse(block.text_content())
        for block in tree.iter(*BLOCKS)
        if not block.xpath("ancestor::nav | ancestor::noscript")
    }
    holders = ([b for b in texts if collapse(each) in texts[b]] for each in snippets)
    innermost = {
        next(b for b in found if not set(b.iterdescendants()).intersection(found))
        for found in holders
        if found
    }
    blocks = [block for block in texts if block in innermost]
    if not blocks:
        return None
    paragraph = lxml.html.fragment_fromstring(f"<p>{SLANTED}</p>")
    block = blocks[{"start": 0, "middle": (len(blocks) - 1) // 2, "end": -1}[place]]
    if block.tag == "div":  # it holds the text itself
        block.insert(0 if place == "start" else len(block), paragraph)
    elif place == "start":
        block.addprevious(paragraph)
    else:
        block.addnext(paragraph)
    return lxml.html.tostring(tree, encoding="utf-8", doctype="<!doctype html>")


def planted_pages(folder, expected):
    pages = {
        f"{place}/{page['file']}": plant(unpack(folder, page), page["with"], place)
        for page in expected
        for place in PLACES
    }
    return {name: body for name, body in pages.items() if body}


def unpack(folder, page):
    return gzip.decompress((folder / page["file"]).read_bytes())


async def measure_planted(sites, pages):
    site = await sites.serve({f"/{name}": reply(body) for name, body in pages.items()})
    async with open_enricher(EnrichmentSettings(fetch_allow="127.0.0.1")) as enricher:
        objects = (LearningObject(id=name, url=f"{site.origin}/{name}") for name in pages)
        results = [await enricher.enrich(each) for each in objects]
    lost = [result.id for result in results if SLANTED not in collapse(result.full_text)]
    kept = len(pages) - len(lost)
    print(f"Planted paragraphs read: {kept} of {len(pages)}, {kept / len(pages):.1%} (target: 98%)")
    for name in lost:
        print(f"  lost: {name}")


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
    routes = {f"/{page['file']}": reply(unpack(folder, page)) for page in expected}
    ours, goose = [], []
    async with Sites() as sites:
        site = await sites.serve({**routes, "/warm-up": reply(html(ARTICLE[:100]))})
        for _ in range(ROUNDS):
            ours.append(await measure("auto", site, expected))
            goose.append(await measure("goose3", site, expected))
        await measure_planted(sites, planted_pages(folder, expected))
    (score, cpu), (goose_score, goose_cpu) = min(ours), min(goose)
    print(f"F1 on {len(expected)} pages: {score:.3f} (target: 0.93; goose3: {goose_score:.3f})")
    print(f"CPU time against goose3: {cpu / goose_cpu:.2f} (target: 0.5 or less)")


if __name__ == "__main__":
    configure_logs("warning")
    asyncio.run(main(Path(sys.argv[1]) if sys.argv[1:] else PAGES))
