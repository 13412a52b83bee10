"""How often 95% intervals cover the truth: `python -m benchmarks.coverage [RUNS]`.

The catalogue has 2% low items, in disciplines of very different sizes. Two raters with known error
rates rate each seeded sample, and B repeats A's answer on half of the items. The truth is what they
are expected to reach on the whole catalogue.
"""

import sys
from collections import Counter
from collections.abc import Iterator

import numpy as np

from agents.statistics import AlertSample, Confusion, Estimate, compare_weighted, estimate, measure
from neutrality.reports.sampling import Candidate, draw
from schemas.levels import ALERT_LEVEL

CATALOGUE = 20_000
GOLD = np.array([0.003, 0.005, 0.012, 0.05, 0.53, 0.40])
DISCIPLINES = 1 / np.arange(1, 13)
RATER_A = np.array(
    [
        [0.55, 0.30, 0.10, 0.04, 0.01, 0.00],
        [0.15, 0.50, 0.25, 0.07, 0.03, 0.00],
        [0.03, 0.17, 0.55, 0.17, 0.07, 0.01],
        [0.00, 0.02, 0.13, 0.50, 0.30, 0.05],
        [0.00, 0.002, 0.013, 0.085, 0.65, 0.25],
        [0.00, 0.00, 0.005, 0.035, 0.36, 0.60],
    ]
)
"""A row for each gold label, with the chance of each level."""
ON_ITS_OWN = 0.7 * RATER_A + 0.3 * RATER_A[[2, 3, 3, 4, 3, 4]]
RATER_B = (RATER_A + ON_ITS_OWN) / 2
NAMES = ("mae", "alpha_interval", "accuracy", "bias")
DESIGNS = {"weighted, 2,000": (2000, False), "weighted, 500": (500, False)}
DESIGNS |= {"random, 2,000": (2000, True)}


def catalogue() -> list[tuple[int, str]]:
    counts = np.outer(GOLD, DISCIPLINES / DISCIPLINES.sum()) * CATALOGUE
    return [(g, str(d)) for (g, d), count in np.ndenumerate(counts) for _ in range(round(count))]


def truth(items: list[tuple[int, str]], rater: np.ndarray) -> dict[str, float]:
    expected = np.bincount([gold for gold, _ in items])[:, None] * rater
    low = slice(ALERT_LEVEL + 1)
    right, raised = expected[low, low].sum(), expected[:, low].sum()
    return measure(Confusion.from_matrix(expected), NAMES) | {
        "recall": right / expected[low].sum(),
        "precision": right / raised,
        "rate": raised / expected.sum(),
    }


def rate(gold: np.ndarray, rater: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return (random.random(len(gold))[:, None] > rater.cumsum(axis=1)[gold, :-1]).sum(axis=1)


def intervals(
    items: list[tuple[int, str]], size: int, at_random: bool, seed: int
) -> Iterator[tuple[str, dict[str, Estimate]]]:
    random = np.random.default_rng(seed)
    order = enumerate(random.permutation(len(items)).tolist())
    candidates = [Candidate(lot.to_bytes(4), items[key], key) for lot, key in order]
    drawn = draw(candidates, size, at_random)
    gold, weights = np.array([each.stratum[0] for each in drawn]), list(drawn.values())
    a = rate(gold, RATER_A, random)
    b = np.where(random.random(size) < 0.5, a, rate(gold, ON_ITS_OWN, random))
    alerts = AlertSample(gold <= ALERT_LEVEL, weights)
    confusion = Confusion.from_weighted(zip(gold.tolist(), a.tolist(), weights, strict=True))
    yield "evaluate", estimate(confusion, NAMES, seed=seed) | alerts.figures(a <= ALERT_LEVEL)
    joint = Counter(zip(gold.tolist(), b.tolist(), a.tolist(), weights, strict=True))
    gaps = alerts.differences(b <= ALERT_LEVEL, a <= ALERT_LEVEL)
    yield "compare", compare_weighted(joint, NAMES, seed=seed) | gaps


def coverage(size: int, at_random: bool, runs: int) -> dict[str, dict[str, float]]:
    """By command and figure. A run that gives no interval counts as a miss."""
    items = catalogue()
    a, b = truth(items, RATER_A), truth(items, RATER_B)
    true = {"evaluate": a, "compare": {name: b[name] - a[name] for name in a}}
    hits = Counter(
        (command, name)
        for seed in range(runs)
        for command, found in intervals(items, size, at_random, seed)
        for name, (_, low, high, _) in found.items()
        if low is not None and low <= true[command][name] <= high
    )
    return {command: {name: hits[command, name] / runs for name in a} for command in true}


def main(runs: int = 1000) -> None:
    print(f"Coverage in {runs:,} seeded runs (target: 93% to 97%, or more for few cases)")
    for design, (size, at_random) in DESIGNS.items():
        for command, found in coverage(size, at_random, runs).items():
            shares = "  ".join(f"{name} {share:.1%}" for name, share in found.items())
            print(f"{design:16} {command:9} {shares}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
