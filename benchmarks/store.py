"""Evaluation with a large store: `python -m benchmarks.store [--objects N]`.

It fills a store through the agent's own writer, starts `neutrality run evaluation` on it, and
measures from outside, through Kafka and HTTP. The data are synthetic. To save time and disk, the
filled objects that are not low share 5,000 short scores without answers; what goes through Kafka
is of full size.
"""

import argparse
import asyncio
import json
import os
import random
import re
import sqlite3
import sys
import tempfile
import time
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

from agents.evaluation import reader
from agents.evaluation.batch import Batch
from agents.evaluation.history import AlertFact, EditorialFact, ScoreFact
from agents.evaluation.intake import open_intake
from agents.evaluation.store.connection import Database, reading, store_path
from agents.evaluation.store.scores import Details
from agents.evaluation.verdict import verdict_of
from neutrality.settings import Settings
from schemas.base import now_ms
from schemas.levels import ALERT_LEVEL, is_low
from schemas.stamps import Stamp
from streams.broker.node import free_port
from streams.broker.shared import open_cluster
from streams.cluster import Cluster
from streams.follower import follow
from streams.publisher import Publisher, open_publisher
from streams.records import Record
from streams.topics import Topic

FILLED_OVER_MS = 90 * 86_400_000
BURST = 20_000
PAIRS = r'neutrality_agreement_pairs{text="verdict",window="all"} (\S+)'

rng = random.Random(0)
WORDS = ["".join(rng.choices("abdeeghiklmnnorstu", k=rng.randint(2, 11))) for _ in range(5000)]


def new_id() -> str:
    return str(uuid.UUID(int=rng.getrandbits(128)))


def score(at: int, level: int | None = None, full: bool = False) -> dict[str, Any]:
    """One in 20 is low, and one in 20 has no level."""
    if level is None:
        (level,) = rng.choices([0, 1, 2, 3, 4, 5, None], [1, 1, 3, 10, 50, 30, 5])
    verdict = {"status": "insufficient_evidence" if level is None else "scored", "level": level}
    answers = [{"question": n, "rating": 4, "confidence": 3} for n in range(1, 25) if full]
    lengths = {"description": 40, "full_text": 400} if full else {"description": 9, "full_text": 9}
    return verdict | {
        "id": new_id(),
        "version": [at, 0],
        "entered_at": at,
        "title": " ".join(rng.choices(WORDS, k=5)),
        "disciplines": [f"Fach {rng.randrange(70)}" for _ in range(rng.randint(1, 2))],
        "value": level and level - rng.random(),
        "rater": f"model-{rng.randrange(5)}",
        "rule": "default@1",
        "texts": {
            kind: verdict | {"answers": answers, "text": " ".join(rng.choices(WORDS, k=length))}
            for kind, length in lengths.items()
        },
    }


def editorial(of: dict[str, Any]) -> dict[str, Any]:
    (value,) = rng.choices(range(6), [1, 1, 2, 6, 60, 30])
    return {"id": of["id"], "score": value, "origin": rng.choice(["direct"] * 19 + ["audit"])}


async def fill(settings: Settings, cluster: Cluster, objects: int) -> None:
    """Every tenth object has a level and an editorial score, and every hundredth a shadow."""
    patterns = [_pattern() for _ in range(5000)]
    with_level = [each for each in patterns if each[0].level is not None]
    start = now_ms() - FILLED_OVER_MS
    async with open_intake(settings, await cluster.identity()) as intake:
        for first in range(0, objects, 10_000):
            batch = Batch()
            for n in range(first, min(objects, first + 10_000)):
                at = start + FILLED_OVER_MS * n // objects
                _add_object(batch, n, at, *rng.choice(patterns if n % 10 else with_level))
            while await intake.write(batch):  # until all are grouped
                batch = Batch()
            print(f"\rFilling the store: {n + 1:,}", end="", file=sys.stderr)
    print(file=sys.stderr)
    mark_as_sent(settings.data_dir)


def _pattern(level: int | None = None) -> tuple[ScoreFact, Details]:
    read = Batch()
    read.add(Record(Topic.SCORES, 0, 0, 0, None, json.dumps(score(0, level)).encode()))
    ((object_id, history),) = read.news.items()
    return history.scores[0], *read.details[object_id].values()


def _add_object(batch: Batch, n: int, at: int, pattern: ScoreFact, details: Details) -> None:
    object_id = new_id()
    if is_low(pattern.level):  # or they would be grouped as copies
        pattern, details = _pattern(pattern.level)
    else:  # or one editor's score would settle hundreds
        pattern = pattern._replace(fingerprint=rng.getrandbits(63))
    fact = pattern._replace(key=(at, 0, n), stamp=Stamp(at, 0, n), entered_at=at)
    history = batch.news[object_id]
    history.scores.append(fact)
    batch.details[object_id][fact.key] = details
    if is_low(fact.level):
        alert_id = verdict_of(object_id, history, ALERT_LEVEL).alert_id
        history.alerts.append(AlertFact(alert_id, at, "low_level"))
    if n % 10 == 0:
        given = editorial({"id": object_id})
        history.editorial_scores.append(
            EditorialFact(fact.stamp, given["score"], "", given["origin"])
        )
    if n % 100 == 0:
        history.shadow_scores.append(fact._replace(level=rng.randrange(6), rater="shadow"))


def mark_as_sent(data_dir: Path) -> None:
    """Or the agent would send every alert, verdict and state of the filling while it is timed."""
    with closing(sqlite3.connect(store_path(data_dir))) as db:
        db.executescript(
            """DELETE FROM outbox; DELETE FROM unlogged;
               REPLACE INTO cursors SELECT 'published', max(change) FROM verdicts;"""
        )


class Service:
    """The running agent, seen from outside."""

    def __init__(self, pid: int, http: httpx.AsyncClient, publisher: Publisher) -> None:
        self.process = psutil.Process(pid)
        self.scrapes: list[float] = []
        self.peak_bytes = 0
        self._http = http
        self._publisher = publisher

    async def send(self, event: dict[str, Any]) -> None:
        topic = Topic.EDITORIAL_SCORES if "score" in event else Topic.SCORES
        await self._publisher.send_bytes(topic, event["id"].encode(), json.dumps(event).encode())

    async def pairs(self) -> int | None:
        started = time.perf_counter()
        try:
            found = re.search(PAIRS, (await self._http.get("/metrics")).text)
        except httpx.TransportError:
            self.process.status()  # raises if the agent has ended
            return None
        self.scrapes.append(time.perf_counter() - started)
        self.peak_bytes = max(self.peak_bytes, self.process.memory_info().rss)
        return int(float(found[1])) if found else None

    def processor_seconds(self) -> float:
        """Unlike the clock, this hardly depends on what else the machine does."""
        return float(sum(self.process.cpu_times()[:2]))

    async def seconds_until(self, pairs: int, pause: float = 0.05) -> float:
        started = time.perf_counter()
        async with asyncio.timeout(300):
            while await self.pairs() != pairs:  # noqa: ASYNC110
                await asyncio.sleep(pause)
        return time.perf_counter() - started


@asynccontextmanager
async def running(settings: Settings, cluster: Cluster) -> AsyncIterator[Service]:
    port = free_port()
    environment = {
        "NEUTRALITY_BROKERS": ",".join(cluster.servers),
        "NEUTRALITY_TOPIC_PREFIX": settings.topic_prefix,
        "NEUTRALITY_DATA_DIR": str(settings.data_dir),
        "NEUTRALITY_LOG_LEVEL": "warning",
    }
    command = ["-m", "neutrality", "run", "evaluation", f"--port={port}"]
    child = await asyncio.create_subprocess_exec(
        sys.executable, *command, env=os.environ | environment
    )
    try:
        async with (
            httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False) as http,
            open_publisher(cluster) as publisher,
        ):
            yield Service(child.pid, http, publisher)
    finally:
        if child.returncode is None:
            child.terminate()
        await child.wait()


async def measure_service(service: Service, cluster: Cluster, pairs: int) -> None:
    report("From the start to the first figures", await service.seconds_until(pairs), "s")

    service.scrapes.clear()
    waits = []
    for _ in range(20):
        event, pairs = score(now_ms(), level=4, full=True), pairs + 1
        await service.send(event)
        await service.send(editorial(event))
        waits.append(await service.seconds_until(pairs))
    report("A new pair shows, slowest of 20", max(waits), "s", 5)
    report_times(f"Scrape ({len(service.scrapes)})", service.scrapes, 100)
    cpu = service.processor_seconds()
    for _ in range(50):
        await service.pairs()
    report("  processor time", (service.processor_seconds() - cpu) / 50 * 1000, "ms each")

    waits = []
    async with follow(cluster, [Topic.ALERTS]) as alerts:
        for _ in range(200):
            await asyncio.sleep(rng.random() / 5)
            event, started = score(now_ms(), level=1, full=True), time.perf_counter()
            await service.send(event)
            await alerts.poll(timeout=60)
            waits.append(time.perf_counter() - started)
    report_times("From a score to its alert (200)", waits)

    burst = [score(now_ms(), level=rng.choice([2, *[4] * 19]), full=True) for _ in range(BURST)]
    burst += map(editorial, burst[9::10])
    service.scrapes.clear()
    cpu, started = service.processor_seconds(), time.perf_counter()
    waiting = asyncio.create_task(service.seconds_until(pairs + BURST // 10, pause=0.5))
    for first in range(0, len(burst), 200):
        await asyncio.gather(*map(service.send, burst[first : first + 200]))
    await waiting
    report(f"A burst of {BURST:,} scores", BURST / (time.perf_counter() - started), "a second")
    report("  processor time", (service.processor_seconds() - cpu) / BURST * 1e6, "µs each")
    report_times(f"  scrape meanwhile ({len(service.scrapes)})", service.scrapes, 100)
    report("Memory, highest seen", service.peak_bytes / 1e6, "MB", 500)


def measure_queries(data_dir: Path) -> None:
    with reading(data_dir) as db:
        some_id = reader.queue.entries(db, "low")[0].id
        last_page = max(0, reader.queue.lengths(db)["low"] - 50)
    asked: dict[str, Callable[[Database], object]] = {
        "One object": lambda db: reader.item(db, some_id),
        "Queue, first page": lambda db: reader.queue.entries(db, "low"),
        f"Queue, from {last_page:,}": lambda db: reader.queue.entries(db, "low", offset=last_page),
        "Queue, one discipline": lambda db: reader.queue.entries(db, "low", "Fach 7"),
        "Queue, its length": lambda db: reader.queue.lengths(db)["low"],
        "Special cases": reader.special_cases,
    }
    for name, ask in asked.items():
        times = []
        for _ in range(20):
            started = time.perf_counter()
            with reading(data_dir) as db:
                ask(db)
            times.append(time.perf_counter() - started)
        report(f"{name}, median", float(np.median(times)) * 1000, "ms")


def report(name: str, figure: float, unit: str, target: float | None = None) -> None:
    verdict = (
        f"  target: under {target} ({'met' if figure < target else 'MISSED'})" if target else ""
    )
    print(f"{name:52}{figure:10,.1f} {unit:9}{verdict}", flush=True)


def report_times(name: str, seconds: list[float], target: float | None = None) -> None:
    report(f"{name}, median", float(np.median(seconds)) * 1000, "ms", target)
    report(f"{name}, 99th percentile", float(np.percentile(seconds, 99)) * 1000, "ms", target)


async def main(objects: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        prefix = f"bench-{uuid.uuid4().hex[:8]}."
        settings = Settings(data_dir=Path(folder), topic_prefix=prefix, kafka_port=free_port())
        async with open_cluster(settings) as cluster:
            await fill(settings, cluster, objects)
            pairs = len(range(0, objects, 10))
            size = store_path(settings.data_dir).stat().st_size
            report(f"Store with {objects:,} objects and {pairs:,} pairs", size / 1e6, "MB")
            report(f"Load average, on {os.cpu_count()} cores", os.getloadavg()[0], "")
            measure_queries(settings.data_dir)
            async with running(settings, cluster) as service:
                await measure_service(service, cluster, pairs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, default=3_000_000)
    asyncio.run(main(parser.parse_args().objects))
