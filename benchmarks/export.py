"""Time and memory of `neutrality export`: `python -m benchmarks.export [--objects N]`.

It fills a store through the agent's own writer, as `benchmarks.store` does, and then gives every
object a score of full size: texts of 440 words, 48 answers, a link, and findings below level 4.
The data are synthetic. No broker is needed.
"""

import argparse
import asyncio
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

from agents.evaluation.store.connection import store_path
from agents.evaluation.store.scores import details_of
from benchmarks.store import WORDS, fill, report, rng, score
from neutrality.settings import Settings
from schemas.scored import NeutralityScore

PATTERNS = 1000
"""For each level. Enough that the workbook's compression finds no row twice."""


class NoCluster:
    async def identity(self) -> str:
        return "benchmark"


def words(count: int) -> str:
    return " ".join(rng.choices(WORDS, k=count))


def full_score(level: int | None) -> bytes:
    findings = [
        {"text": "full_text", "reason": words(15), "quote": words(12)}
        for _ in range(3 if level is not None and level < 4 else 0)
    ]
    link = f"https://example.org/{words(6).replace(' ', '/')}"
    more = {"url": link, "publisher": words(2), "findings": findings}
    return details_of(NeutralityScore.model_validate(score(0, level, full=True) | more)).event


def enlarge(data_dir: Path) -> None:
    patterns = {level: [full_score(level) for _ in range(PATTERNS)] for level in [*range(6), None]}
    level = "SELECT json_extract(event, '$.level') FROM verdicts WHERE object = details.object"
    with closing(sqlite3.connect(store_path(data_dir))) as db, db:
        db.create_function("full_score", 1, lambda level: rng.choice(patterns[level]))
        db.execute(f"UPDATE details SET event = full_score(({level}))")


def measure(data_dir: Path, suffix: str) -> None:
    out = data_dir / f"verdicts.{suffix}"
    command = ["-m", "neutrality", "export", f"--store={data_dir}", f"--out={out}"]
    started = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, *command]).pid, 0)
    if status:
        sys.exit("`neutrality export` failed")
    report(f"{suffix}: time", time.monotonic() - started, "s", 60)
    report("  processor time", usage.ru_utime + usage.ru_stime, "s")
    report("  memory, peak", usage.ru_maxrss * 1024 / 1e6, "MB", 300)
    report("  file", out.stat().st_size / 1e6, "MB")
    report(f"  load average, on {os.cpu_count()} cores", os.getloadavg()[0], "")


def prepare(data_dir: Path, objects: int) -> None:
    asyncio.run(fill(Settings(data_dir=data_dir), NoCluster(), objects))
    enlarge(data_dir)


def main(data_dir: Path, objects: int) -> None:
    if not store_path(data_dir).exists():
        # A child's peak memory starts at its parent's size, so this process must stay small.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(prepare, data_dir, objects).result()
    report("Store", store_path(data_dir).stat().st_size / 1e6, "MB")
    for suffix in ("xlsx", "csv", "jsonl"):
        measure(data_dir, suffix)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, default=300_000)
    parser.add_argument("--folder", type=Path, help="keeps the store there, for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.folder or Path(scratch), arguments.objects)
