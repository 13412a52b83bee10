"""How often the audit's 95% intervals cover the truth, on simulated catalogues.

    python -m benchmarks.audit [RUNS]

Of a catalogue's 100,000 objects, 2% are low. Each run audits a random sample of them, and takes its
intervals from the functions that the page and the metrics use.
"""

import sys
from collections import Counter
from typing import NamedTuple

import numpy as np

from agents.evaluation.agreement.outcomes import Outcomes
from agents.evaluation.agreement.summary import MAIN_METRICS
from agents.statistics import Confusion, Estimate, against_constant
from agents.statistics.confusion import Floats
from agents.statistics.rare_levels import estimate_with_rare_levels
from schemas.levels import ALERT_LEVEL, LEVELS, LOW_LEVEL

CATALOGUE = (300, 700, 1000, 6000, 62_000, 30_000)
"""The objects with each editorial score."""
SIZES = (100, 300, 1000)


class Rater(NamedTuple):
    spread: float
    """Of its level around the editors' score."""
    overlooks: float
    """The share of the low objects that it gives level 4."""
    suspects: float
    """The share of the others that it gives level 2."""


RATERS = {"good": Rater(0.5, 0.1, 0.01), "weak": Rater(0.9, 0.4, 0.05)}


def catalogue(rater: Rater) -> Floats:
    """Its objects, with the editorial score by row and the level by column."""
    rows = []
    for score, objects in enumerate(CATALOGUE):
        near = np.exp(-(((np.array(LEVELS) - score) / rater.spread) ** 2) / 2)
        wrong, level = (rater.overlooks, 4) if score <= LOW_LEVEL else (rater.suspects, 2)
        shares = (1 - wrong) * near / near.sum()
        shares[level] += wrong
        rows.append(objects * shares)
    return np.round(rows)


def figures(matrix: Floats) -> dict[str, Estimate]:
    confusion = Confusion.from_matrix(matrix)
    cells = ((score, level <= ALERT_LEVEL, int(n)) for (score, level), n in np.ndenumerate(matrix))
    return (
        estimate_with_rare_levels(confusion, MAIN_METRICS)
        | {"mae_over_baseline": against_constant(confusion, "mae")}
        | Outcomes.of(cells).shares
    )


def coverage(rater: Rater, size: int, runs: int) -> dict[str, float]:
    """Of the runs that give an interval. Without a low object, the recall has none."""
    whole = catalogue(rater)
    truth = {name: each.value or 0 for name, each in figures(whole).items()}
    given: Counter[str] = Counter()
    covering: Counter[str] = Counter()
    for seed in range(runs):
        random = np.random.default_rng([seed, size])
        sample = random.multivariate_hypergeometric(whole.astype(int).ravel(), size)
        for name, (_, low, high, _) in figures(sample.reshape(whole.shape).astype(float)).items():
            if low is not None and high is not None:
                given[name] += 1
                covering[name] += low <= truth[name] <= high
    return {name: covering[name] / given[name] for name in given}


def main(runs: int = 1000) -> None:
    for name, rater in RATERS.items():
        for size in SIZES:
            found = sorted(coverage(rater, size, runs).items())
            shares = ", ".join(f"{figure} {share:.1%}" for figure, share in found)
            print(f"{name} rater, {size} audits: {shares}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
