"""The bootstrap on counted pairs, against a scikit-learn loop over resampled pairs."""

import time
from collections.abc import Callable

import numpy as np
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score

from agents.statistics import METRICS, RESAMPLES, Confusion, estimate

NAMES = ("accuracy", "precision_macro", "recall_macro", "f1_macro")
PAIRS = 2000


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    start = time.thread_time()
    for _ in range(repeats):
        work()
    return (time.thread_time() - start) / repeats


def main() -> None:
    random = np.random.default_rng(0)
    gold = random.choice(6, PAIRS, p=[0.01, 0.01, 0.03, 0.05, 0.5, 0.4])
    predicted = (gold + random.integers(-2, 2, PAIRS)).clip(0, 5)
    pairs = list(zip(gold.tolist(), predicted.tolist(), strict=True))
    draws = []

    def loop() -> None:
        for _ in range(RESAMPLES):
            rows = random.integers(PAIRS, size=PAIRS)
            drawn = gold[rows], predicted[rows]
            macros = (
                score(*drawn, average="macro", zero_division=0)
                for score in (precision_score, recall_score, f1_score)
            )
            draws.append([accuracy_score(*drawn), *macros])

    theirs = cpu_seconds(loop)
    ours = cpu_seconds(lambda: estimate(Confusion.from_pairs(pairs), NAMES), 20)
    every = cpu_seconds(lambda: estimate(Confusion.from_pairs(pairs)), 20)
    limits = [each[1:3] for each in estimate(Confusion.from_pairs(pairs), NAMES).values()]
    gap = abs(np.quantile(draws, [0.025, 0.975], axis=0).T - limits).max()
    decimals = list(zip(gold.tolist(), (predicted + random.random(PAIRS)).tolist(), strict=True))
    continuous = cpu_seconds(lambda: estimate(Confusion.from_pairs(decimals)))

    print(f"{PAIRS:,} pairs, {RESAMPLES:,} resamples, CPU time, for {', '.join(NAMES)}")
    print(f"scikit-learn loop: {theirs:.1f} s; counted pairs: {ours * 1000:.1f} ms")
    print(f"speed-up: {theirs / ours:,.0f} times (target: 500); limits differ by {gap:.3f} at most")
    print(f"all {len(METRICS)} metrics: {every * 1000:.1f} ms")
    print(f"{PAIRS:,} distinct decimal predictions: {continuous * 1000:.0f} ms")


if __name__ == "__main__":
    main()
