"""Intervals for a random sample of a catalogue, in which low levels are rare.

Resampling cannot draw a kind of pair that the sample happens to lack, and alpha hangs on just those
few. The Bayesian bootstrap can, given a weak prior. benchmarks/audit.py measures the coverage.
"""

from collections.abc import Sequence
from math import isnan

import numpy as np

from agents.statistics.bootstrap import RESAMPLES, Estimate, estimate
from agents.statistics.confusion import Confusion
from agents.statistics.formulas import measure, measure_samples
from agents.statistics.shares import share
from schemas.levels import LEVELS

_SIZE = len(LEVELS)
_ALL_CELLS = Confusion.from_matrix(np.ones((_SIZE, _SIZE)))
_PRIOR = np.eye(_SIZE) / _SIZE + 0.5 / _SIZE**2
"""One pair that agrees, at any level, and half a pair anywhere."""
_LEAST_MEAN = {1: 0.0513, 2: 0.3554, 3: 0.8177}
"""The one-sided 95% lower bound of a Poisson mean, by the count that was seen."""


def share_with_few_cases(part: int, whole: int, if_empty: str = "there are no items") -> Estimate:
    """Wilson's interval, but with Poisson's bound where only one to three cases are on one side.

    Wilson's alone excludes a recall of 90% as soon as an audit's only low object was missed.
    """
    found = share(part, whole, if_empty)
    if found.low is None or found.high is None:
        return found
    low, high = found.low, found.high
    if part in _LEAST_MEAN:
        low = min(low, _LEAST_MEAN[part] / whole)
    if whole - part in _LEAST_MEAN:
        high = max(high, 1 - _LEAST_MEAN[whole - part] / whole)
    return found._replace(low=low, high=high)


def estimate_with_rare_levels(
    confusion: Confusion, names: Sequence[str], seed: int = 0
) -> dict[str, Estimate]:
    """Like `estimate`, for labels that are levels. The prior changes the intervals alone."""
    if confusion.n < 2:
        return estimate(confusion, names, seed=seed)
    levels, counts = confusion.values.astype(int), _PRIOR.copy()
    counts[np.ix_(levels, levels)] += confusion.matrix()
    drawn = confusion.n * np.random.default_rng(seed).dirichlet(counts.ravel(), RESAMPLES)
    bounds = np.nanquantile(measure_samples(_ALL_CELLS, drawn, names), [0.025, 0.975], axis=1)
    values = measure(confusion, names).items()
    return {
        name: estimate(confusion, [name], seed=seed)[name]  # it says why there is no value
        if isnan(value)
        else Estimate(value, min(low, value), max(high, value))
        for (name, value), (low, high) in zip(values, bounds.T.tolist(), strict=True)
    }
