"""Percentile intervals. Resampling the cells' counts is the same as resampling the pairs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from math import isnan
from typing import NamedTuple

import numpy as np

from agents.statistics.confusion import Confusion, Floats, Indices, Label
from agents.statistics.formulas import METRICS, measure_samples, obstacle
from agents.statistics.weights import strata, tail

RESAMPLES = 2000
_CELLS_AT_ONCE = 80_000  # bounds the memory, and stays within the processor's cache


class Estimate(NamedTuple):
    """A value with its 95% interval. What is undefined is None, and `reason` says why."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None


def estimate(
    confusion: Confusion, names: Iterable[str] = METRICS, resamples: int = RESAMPLES, seed: int = 0
) -> dict[str, Estimate]:
    """Each named metric with its interval. The same counts and seed give the same result."""
    names = list(names)
    return _bootstrap(
        lambda counts: measure_samples(confusion, counts, names),
        confusion,
        {name: obstacle(confusion, name) for name in names},
        resamples,
        seed,
    )


def compare(
    joint: Mapping[tuple[Label, Label, Label], int],
    names: Iterable[str] = METRICS,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, Estimate]:
    """The first method's metrics minus the second's, on the same items.

    `joint` counts the items by (gold, first, second). Both methods are measured on the same
    resamples, so what they share does not widen the interval.
    """
    weighted = {(*cell, 1.0): count for cell, count in joint.items()}
    return compare_weighted(weighted, names, resamples, seed)


def compare_weighted(
    joint: Mapping[tuple[Label, Label, Label, float], int],
    names: Iterable[str] = METRICS,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, Estimate]:
    """Like `compare`, for items that are counted by (gold, first, second, weight)."""
    cells = sorted(cell for cell in joint.items() if cell[1])
    weights = [cell[3] for cell, _ in cells]
    first = Confusion.from_cells(((cell[0], cell[1], count) for cell, count in cells), weights)
    second = Confusion.from_cells(((cell[0], cell[2], count) for cell, count in cells), weights)
    return difference(first, second, names, resamples, seed)


def difference(
    first: Confusion,
    second: Confusion,
    names: Iterable[str] = METRICS,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, Estimate]:
    """Each cell must hold the same items in both."""
    names = list(names)
    return _bootstrap(
        lambda counts: (
            measure_samples(first, counts, names) - measure_samples(second, counts, names)
        ),
        first,
        {name: obstacle(first, name) or obstacle(second, name) for name in names},
        resamples,
        seed,
    )


def _bootstrap(
    statistic: Callable[[Floats], Floats],
    confusion: Confusion,
    obstacles: dict[str, str | None],
    resamples: int,
    seed: int,
) -> dict[str, Estimate]:
    if all(obstacles.values()):
        return {name: Estimate(reason=reason) for name, reason in obstacles.items()}
    values = statistic(confusion.counts[None]).ravel().tolist()
    draws = np.hstack([statistic(counts) for counts in _resample(confusion, resamples, seed)])
    beyond = 0.025 if confusion.weights is None else tail(confusion.weights, confusion.counts)
    return {
        name: Estimate(reason=reason or METRICS[name].undefined_when)
        if isnan(value)
        else _with_interval(value, drawn, confusion.n, beyond)
        for (name, reason), value, drawn in zip(obstacles.items(), values, draws, strict=True)
    }


def _resample(confusion: Confusion, resamples: int, seed: int) -> Iterator[Floats]:
    """Batches of resampled counts, one resample to a row."""
    random, n, cells = np.random.default_rng(seed), confusion.n, len(confusion.counts)
    batch = max(1, _CELLS_AT_ONCE // cells)
    sizes = [min(batch, resamples - done) for done in range(0, resamples, batch)]
    if confusion.weights is not None:
        stratum = strata(confusion.weights, confusion.counts)
        members = [np.flatnonzero(stratum == each) for each in range(stratum.max() + 1)]
        yield from (_within_strata(confusion.counts, members, size, random) for size in sizes)
        return
    if n > 8 * cells:
        shares = confusion.counts / confusion.counts.sum()
        yield from (random.multinomial(n, shares, size).astype(float) for size in sizes)
        return
    # With few pairs to a cell, drawing the pairs is several times as fast as drawing the counts.
    cell_of_pair = np.repeat(np.arange(cells), confusion.counts.astype(int))
    for size in sizes:
        drawn = cell_of_pair[random.integers(n, size=(size, n))] + cells * np.arange(size)[:, None]
        yield np.bincount(drawn.ravel(), minlength=size * cells).reshape(size, cells).astype(float)


def _within_strata(
    counts: Floats, members: list[Indices], size: int, random: np.random.Generator
) -> Floats:
    """Rao and Wu's bootstrap: it draws one fewer, or small strata would vary too little."""
    drawn = np.empty((size, len(counts)))
    for cells in members:
        n = round(counts[cells].sum())
        taken = max(1, n - 1)
        drawn[:, cells] = random.multinomial(taken, counts[cells] / n, size) * (n / taken)
    return drawn


def _with_interval(value: float, draws: Floats, pairs: int, beyond: float) -> Estimate:
    defined = draws[~np.isnan(draws)]
    if pairs < 2 or not len(defined):
        return Estimate(value, reason="there are too few pairs for an interval")
    low, high = np.quantile(defined, [beyond, 1 - beyond]).tolist()
    if len(defined) < 0.975 * len(draws):  # more is missing than one tail holds
        reason = "the interval leaves out the resamples in which the labels do not vary"
        return Estimate(value, low, high, reason)
    return Estimate(value, low, high)
