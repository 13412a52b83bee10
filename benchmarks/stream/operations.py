"""The product alone: alert latency, scaling, memory, repeated calls and start-up."""

import asyncio
import random
import re
import sqlite3
import string
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import psutil

from benchmarks.stream.rig import STAGES, learning_object
from tests.support.channels import webhook


class _Stamped(list):
    def append(self, message) -> None:
        super().append((time.time(), message))


async def alert_latency(new_rig, count: int = 300) -> None:
    def unlike_any_other(n: int) -> dict[str, str]:
        words = ("".join(random.choices(string.ascii_lowercase, k=7)) for _ in range(40))
        return {"id": f"o{n}", "description": f"{' '.join(words)} #L1"}

    with webhook() as hook:
        hook.messages = _Stamped()
        async with new_rig(0) as rig:
            rig.start("neutrality", "run", notify=hook.url, digest_seconds=0)
            warm = await rig.warm_up()
            await rig.publish(map(unlike_any_other, range(count)), rate=5)
            await rig.until_scored(warm + count)
            await asyncio.sleep(2)
            times = await rig.times()
    delays = [
        (arrived - times[id][0]) * 1000
        for arrived, message in hook.messages
        for id in re.findall(r"/item\?id=(\w+)", message["message"])
    ]
    assert len(delays) == count
    median, p99 = np.percentile(delays, [50, 99])
    print(f"\nPublish to alert, at 5 objects a second: median {median:.0f} ms, ", end="")
    print(f"99th percentile {p99:.0f} ms (target: 250)")


async def scaling(new_rig) -> None:
    print("\nScaling, with a model that takes 0.5 s and 32 calls in flight per worker")
    rates = {}
    for workers in (1, 4):
        count = 2500 * workers
        async with new_rig(0.5) as rig:
            rig.start("neutrality", "run", "enrichment", "scoring")
            for _ in range(workers):
                rig.start("neutrality", "run", "rating", model_concurrency=32)
            warm = await rig.warm_up()
            await asyncio.sleep(5)
            await rig.publish(map(learning_object, range(count)))
            await rig.until_scored(warm + count)
            scored = np.sort([end for _, end in (await rig.times()).values()])[warm:]
        rates[workers] = 0.8 * count / (scored[count * 9 // 10] - scored[count // 10])
        print(f"{rates[workers]:8.1f}  objects a second with {workers}")
    print(f"{rates[4] / rates[1]:.2f} x (target: 3.6)")


async def memory(new_rig) -> None:
    print("\nPeak memory of a worker with three stages, over 30,000 objects (target: 400 MB)")
    for backlog in (30_000, 300_000):
        async with new_rig(0) as rig:
            await rig.publish(map(learning_object, range(backlog)))
            worker = psutil.Process(rig.start("neutrality", "run", *STAGES).pid)
            scoring, peak = asyncio.create_task(rig.until_scored(30_000)), 0
            while not scoring.done():
                peak = max(peak, worker.memory_info().rss)
                await asyncio.wait([scoring], timeout=0.1)
            scoring.result()
        print(f"{peak / 1e6:8.0f} MB  with a backlog of {backlog:,}")


async def repeated_calls(new_rig, count: int = 6000) -> None:
    print(f"\nRepeated calls, with a model that takes 2 s and a backlog of {count:,}")
    async with new_rig(2) as rig:
        rig.start("neutrality", "run", "enrichment", "scoring")
        disk = rig.folder / "kept"
        worker = rig.start("neutrality", "run", "rating", data_dir=disk)
        await rig.publish(map(learning_object, range(count)))
        await rig.until_scored(count // 2)
        worker.kill()
        await asyncio.sleep(1)
        with closing(sqlite3.connect(disk / "replies.sqlite")) as cache:
            [(stored,)] = cache.execute("SELECT count(*) FROM replies")
        before = rig.model_stats()["calls"]
        rig.start("neutrality", "run", "rating", data_dir=disk)
        await _until_all_scored(rig, count)
        again = rig.model_stats()["calls"] - before - (count - stored)
        print(f"kill -9: {again} of {stored:,} stored replies asked for again (target: 0)")

    async with new_rig(2) as rig:
        rig.start("neutrality", "run", "enrichment", "scoring")
        workers = [rig.start("neutrality", "run", "rating") for _ in range(2)]
        await rig.publish(map(learning_object, range(count * 2)))
        for turn, worker in enumerate(workers):
            await rig.until_scored(count // 3 + turn * count)
            worker.terminate()
            await asyncio.to_thread(worker.wait)
            rig.start("neutrality", "run", "rating")  # on an empty disk
        await _until_all_scored(rig, count * 2)
        share = rig.model_stats()["calls"] / (count * 2) - 1
        print(f"rolling restart of two workers: {share:.2%} of the calls repeated (target: 2%)")


async def _until_all_scored(rig, count: int) -> None:
    await rig.until_scored(count)
    while len(await rig.times()) < count:  # noqa: ASYNC110
        await asyncio.sleep(2)


async def start_up(new_rig) -> None:
    def once() -> float:
        started = time.monotonic()
        subprocess.run([sys.executable, "-m", "neutrality", "--help"], capture_output=True)
        return time.monotonic() - started

    print(f"\n`neutrality --help`: {np.median([once() for _ in range(11)]):.2f} s (target: 0.3)")
