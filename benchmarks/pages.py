"""The review page on a large store: `python -m benchmarks.pages [--objects N]`.

It fills a store with synthetic objects, runs `neutrality run evaluation` on it, and times each page
over HTTP. Then it does the same with ten times the objects. Of every 100 objects 2 are low, 5 have
no level and 10 have an editorial score. The low ones are all different, and go through the agent's
writer. To save time, the others repeat 5,000 patterns, whose rows are copied in SQL.
"""

import argparse
import asyncio
import os
import sqlite3
import sys
import tempfile
import time
import uuid
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import httpx
import psutil

from agents.evaluation import reader
from agents.evaluation.copies import decided
from agents.evaluation.intake import open_intake
from agents.evaluation.store.connection import reading, store_path
from benchmarks.store import FILLED_OVER_MS, editorial, mark_as_sent, rng, score
from neutrality.settings import Settings
from neutrality.web.rendering import link
from schemas.base import now_ms
from streams.broker.node import free_port
from streams.broker.shared import open_cluster
from streams.cluster import Cluster
from tests.support.evaluation import Log, batch_of
from tests.support.kafka import eventually
from tests.support.service import Service

PATTERNS = 5000
REQUESTS = 30
TARGET_MS = 150
COMMON_WORD = "Arbeitsblatt"
_COPIED = ("histories", "details", "verdicts", "observations", "queue")

log = Log()


class Timing(NamedTuple):
    """In milliseconds."""

    first: float
    median: float
    processor: float
    """The whole process's, for each request."""


async def write(settings: Settings, cluster: Cluster, levels: list[int | None], full: bool) -> None:
    async with open_intake(settings, await cluster.identity()) as intake:
        for first in range(0, len(levels), 2000):
            records = []
            for level in levels[first : first + 2000]:
                at = now_ms() - rng.randrange(FILLED_OVER_MS)
                event = _score(at, level, full)
                records.append(log.record(event, at))
                if rng.random() < 0.1:
                    records.append(log.record(editorial(event), at + 1))
            batch = batch_of(records)
            batch.offsets.clear()  # these records are not in Kafka
            await intake.write(batch)
        while await intake.store.run(decided.index_some):
            pass


def _score(at: int, level: int | None, full: bool) -> dict[str, Any]:
    event = score(at, level=4 if level is None else level, full=full)
    if level is None:
        event |= {"status": "insufficient_evidence", "level": None, "value": None}
    elif level <= 2:
        quote = event["texts"]["full_text"]["text"][10:110]
        event["findings"] = [{"text": "full_text", "reason": "Einseitig.", "quote": quote}]
    event["title"] += rng.choice(["", f" {COMMON_WORD}"])
    return event


async def grow(settings: Settings, cluster: Cluster, objects: int) -> None:
    """Add objects until the store has so many."""
    print(f"Filling the store to {objects:,} objects ...", file=sys.stderr)
    with closing(sqlite3.connect(store_path(settings.data_dir), isolation_level=None)) as db:
        (known,) = db.execute("SELECT max(key) FROM objects").fetchone()
        low = (objects - known) // 50
        db.executescript(
            f"""PRAGMA cache_size = -500000; PRAGMA synchronous = OFF; BEGIN;
            CREATE TEMP TABLE copies AS WITH RECURSIVE new (key) AS (
                SELECT {known + 1} UNION ALL SELECT key + 1 FROM new WHERE key < {objects - low}
            ) SELECT key, 1 + key % {PATTERNS} AS object FROM new;
            INSERT INTO objects SELECT key, 'copy-' || key FROM copies;"""
        )
        for table in _COPIED:
            _, *columns = (row[1] for row in db.execute(f"PRAGMA table_info({table})"))
            db.execute(
                f"""INSERT INTO {table} SELECT key, {", ".join(columns)}
                    FROM copies CROSS JOIN {table} USING (object)"""
            )
        db.execute(
            """INSERT INTO queue_search (rowid, words)
               SELECT key, words
               FROM copies CROSS JOIN queue_search ON queue_search.rowid = object"""
        )
        db.execute("COMMIT")
    await write(settings, cluster, rng.choices([0, 1, 2], [1, 1, 3], k=low), full=False)
    await write(settings, cluster, [0] * 25, full=True)  # for the item's page
    mark_as_sent(settings.data_dir)


def addresses(data_dir: Path) -> dict[str, str]:
    with reading(data_dir) as db:
        worst = reader.queue.entries(db, "low", limit=500)
        scores = reader.scores_of(db, [each.id for each in worst]).values()
        item = max(scores, key=lambda each: len(each.texts["full_text"].text)).id
        title = reader.score_of(db, worst[-1].id).title
        last = reader.queue.lengths(db)["low"] - 25
    return {
        "Queue": link(""),
        "Queue, one discipline": link("", discipline="Fach 7"),
        "Queue, search for a common word": link("", q=COMMON_WORD),
        "Queue, search for one title": link("", q=title),
        "Queue, search with no match": link("", q="Energiewende"),
        "Queue, last page": link("", at=last),
        "Items without a level": link("", list="unrated"),
        "Item": link("item", id=item),
        "Next item": link("next", id=item),
        "Audit": link("audit"),
        "Agreement": link("agreement"),
        "API, one score": link("api/scores", id=item),
        "API, one verdict": link("api/verdict", id=item),
        "API, 1,000 changed verdicts": link("api/verdicts"),
    }


async def measure(settings: Settings, cluster: Cluster) -> dict[str, Timing]:
    service = Service(
        "evaluation",
        NEUTRALITY_BROKERS=",".join(cluster.servers),
        NEUTRALITY_TOPIC_PREFIX=settings.topic_prefix,
        NEUTRALITY_DATA_DIR=settings.data_dir,
    )
    timings = {}
    async with service, httpx.AsyncClient(base_url=service.url, trust_env=False) as http:

        async def has_caught_up() -> bool:
            return "neutrality_evaluation_catching_up 0" in (await http.get("/metrics")).text

        await eventually(has_caught_up, timeout=120)
        process = psutil.Process(service.process.pid)
        for name, address in addresses(settings.data_dir).items():
            times, used = [], []
            for _ in range(1 + REQUESTS):
                started = time.perf_counter()
                reply = await http.get(address[1:], timeout=60)
                times.append(1000 * (time.perf_counter() - started))
                used.append(1000 * sum(process.cpu_times()[:2]))
                assert reply.status_code in (200, 303), reply.text
            timings[name] = Timing(times[0], median(times[1:]), (used[-1] - used[0]) / REQUESTS)
    return timings


def report(objects: int, timings: dict[str, Timing], smaller: dict[str, Timing]) -> None:
    print(f"\n{objects:,} objects, at a load average of {os.getloadavg()[0]:.1f}, in ms")
    print(f"{'':34}{'first':>8}{'median':>8}{'processor':>11}  target for the median")
    for name, found in timings.items():
        target = 2 * smaller[name].median if smaller else TARGET_MS
        verdict = f"under {target:.1f} ({'met' if found.median < target else 'MISSED'})"
        figures = f"{found.first:8.1f}{found.median:8.1f}{found.processor:11.1f}"
        print(f"{name:34}{figures}  {verdict}", flush=True)


async def main(objects: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        prefix = f"bench-{uuid.uuid4().hex[:8]}."
        settings = Settings(data_dir=Path(folder), topic_prefix=prefix, kafka_port=free_port())
        async with open_cluster(settings) as cluster:
            levels = rng.choices([3, 4, 5, None], [10, 50, 35, 5], k=PATTERNS)
            await write(settings, cluster, levels, full=False)
            smaller: dict[str, Timing] = {}
            for size in (objects, 10 * objects):
                await grow(settings, cluster, size)
                timings = await measure(settings, cluster)
                report(size, timings, smaller)
                smaller = timings


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, default=300_000)
    asyncio.run(main(parser.parse_args().objects))
