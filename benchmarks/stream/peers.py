"""The product against FastStream, Quix Streams and a sequential script."""

import asyncio
import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from benchmarks.stream.model import delay_of
from benchmarks.stream.rig import STAGES, Rig, learning_object

OURS = "neutrality, a process per stage"
ONE_WORKER = "neutrality, one process"
NO_BROKER = "neutrality rate"
LIMIT = 256 / 2
"""Calls a second, with 256 in flight that take 2 s each."""
SAME_LATENCY = 1.1
"""A 99th percentile up to this many times ours counts as the same."""


def per_stage(module: str, *options: object) -> Callable[[Rig], object]:
    return lambda rig: [rig.start(f"benchmarks.stream.{module}", each, *options) for each in STAGES]


CONTENDERS: dict[str, Callable[[Rig], object]] = {
    ONE_WORKER: lambda rig: rig.start("neutrality", "run", *STAGES),
    OURS: lambda rig: [rig.start("neutrality", "run", stage) for stage in STAGES],
    "FastStream, 1 consumer, batches of 2,000": per_stage("on_faststream", 1, 2000),
    "FastStream, 12 consumers, batches of 200": per_stage("on_faststream", 12, 200),
    "Quix Streams, checkpoint every 5 s": per_stage("on_quix", 5),
    "Quix Streams, checkpoint every 30 s": per_stage("on_quix", 30),
}
PEERS = [name for name in CONTENDERS if name not in (OURS, ONE_WORKER)]


async def through(rig: Rig, name: str, count: int, rate: float = 0) -> np.ndarray:
    """A row for each object: when it was published, and when it was scored."""
    CONTENDERS[name](rig)
    warm = await rig.warm_up()
    await rig.publish(map(learning_object, range(count)), rate)
    await rig.until_scored(warm + count)
    times = await rig.times()
    return np.array([times[str(n)] for n in range(count)])


def file_command(rig: Rig, count: int, **settings: object) -> float:
    """Objects a second through `neutrality rate`, from its first model call on."""
    file = rig.folder / "objects.jsonl"
    file.write_text("".join(f"{json.dumps(learning_object(n))}\n" for n in range(count)))
    child = rig.start("neutrality", "rate", file, stdout=subprocess.DEVNULL, **settings)
    while not rig.model_stats()["calls"]:
        time.sleep(0.02)
    started = time.monotonic()
    assert child.wait() == 0
    return count / (time.monotonic() - started)


async def instant_model(new_rig, count: int = 15_000, rounds: int = 3) -> None:
    """The processor is the limit here, and its speed drifts, so the contenders take turns."""
    print(f"\nAn instant model, {count:,} objects: objects a second, first publish to last score")
    runs = defaultdict(list)
    for _ in range(rounds):
        async with new_rig(0) as rig:
            runs[NO_BROKER].append(file_command(rig, count))
        async with new_rig(0) as rig:
            runs["the sequential script"].append(file_command(rig, 1000, **SEQUENTIAL))
        for name in CONTENDERS:
            async with new_rig(0) as rig:
                runs[name].append(count / np.ptp(await through(rig, name, count)))
    rates = {name: np.median(each) for name, each in runs.items()}
    for name, each in runs.items():
        print(f"{rates[name]:8.0f}  ({min(each):.0f} to {max(each):.0f})  {name}")
    for name in (ONE_WORKER, OURS):
        print(f"{name}: {rates[name] / rates[NO_BROKER]:.0%} of `{NO_BROKER}` (target: 60%)")
    print(f"{rates[OURS] / max(map(rates.get, PEERS)):.2f} x the best peer (target: 1, goal: 2)")


SEQUENTIAL = {"protocol": "study", "rule": "study", "model_concurrency": 1}
"""The study's script: the same functions, with one call at a time."""


async def slow_model(new_rig, count: int = 6000) -> None:
    print(f"\nA model that takes 2 s, with a backlog: calls a second, of a limit of {LIMIT:.0f}")
    for name in (ONE_WORKER, *PEERS):
        async with new_rig(2) as rig:
            scored = np.sort((await through(rig, name, count))[:, 1])
        # The middle, without the first rush and the tail in which the backlog runs dry.
        first, last = count // 10, count * 9 // 10
        rate = (last - first) / (scored[last] - scored[first])
        print(
            f"{rate:8.1f}  {rate / LIMIT:4.0%}  {name}" + (" (target: 90%)" * (name == ONE_WORKER))
        )
    async with new_rig(2) as rig:
        print(f"{file_command(rig, 15, **SEQUENTIAL):8.1f}        the sequential script")


async def same_latency(new_rig, seconds: int = 60) -> None:
    print(f"\nA model that takes 2 s, under {seconds} s of steady load: 99th-percentile latency")

    async def p99(name: str, rate: float) -> float:
        """As a multiple of the model's own on the same objects, which no contender can beat."""
        count = round(rate * seconds)
        async with new_rig(2) as rig:
            published, scored = (await through(rig, name, count, rate)).T
        ours = np.percentile(scored - published, 99)
        delays = [delay_of(learning_object(n)["description"], 2) for n in range(count)]
        floor = np.percentile(delays, 99)
        print(f"{rate:6.0f}/s  {ours:5.1f} s  {ours / floor:.2f} x the model's own  {name}")
        return ours / floor

    rate = 0.9 * LIMIT
    bound = await p99(ONE_WORKER, rate) * SAME_LATENCY
    # Side by side at the lower rates, which need little of the processor.
    at_half = await asyncio.gather(*(p99(name, rate / 2) for name in PEERS))
    if level := [name for name, result in zip(PEERS, at_half, strict=True) if result <= bound]:
        share = "all" if min([await p99(name, rate) for name in level]) <= bound else "1/2"
    else:
        at_quarter = await asyncio.gather(*(p99(name, rate / 4) for name in PEERS))
        share = "1/4" if min(at_quarter) <= bound else "less than 1/4"
    print(f"At our latency, the best peer has {share} of our throughput (target: 1/2 or less)")
