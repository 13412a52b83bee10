"""The numbers behind the report's figures. Positions are percentages of an axis."""

from collections import Counter
from collections.abc import Callable
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from agents.statistics import METRICS, RELIABLE_ALPHA, Estimate, Label
from neutrality.reports import wording
from neutrality.reports.dataset import Dataset
from neutrality.reports.details import Details, Reason
from neutrality.reports.results import MOST_MATRIX_LABELS, Result, pairs
from schemas.enriched import TEXT_KINDS

SPECIAL_GAP = 2
_ALERT_MEANINGS = {
    "alert_precision": "Share of the alerts (2 or less) that the gold label confirms.",
    "alert_recall": "Share of the gold labels of 2 or less that raise an alert.",
}


class Mark(NamedTuple):
    result: Result
    estimate: Estimate
    constant: float | None


class Panel(NamedTuple):
    name: str
    meaning: str
    better: str
    marks: list[Mark]
    ticks: list[float]
    threshold: float | None

    def at(self, value: float) -> str:
        return f"{100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]):.1f}%"


def panel(name: str, results: list[Result]) -> Panel | None:
    """None if the metric is defined for no result."""
    marks = [
        Mark(each, (each.metrics | each.alert)[name], guess.estimate.value if guess else None)
        for each in results
        for guess in [each.baseline.get(name)]
    ]
    values = [v for mark in marks for v in mark.estimate[:3] if v is not None]
    if not values:
        return None
    values += [mark.constant for mark in marks if mark.constant is not None]
    metric = METRICS.get(name)
    better = metric.better if metric else "higher"
    return Panel(
        name,
        metric.meaning if metric else _ALERT_MEANINGS[name],
        better,
        marks,
        _ticks(min(0, *values), max(1 if better == "higher" else 0, *values)),
        RELIABLE_ALPHA if name.startswith("alpha") else None,
    )


def _ticks(low: float, high: float, most: int = 4) -> list[float]:
    """Round numbers that span the range."""
    least_step = ((high - low) or 1) / most
    unit = 10.0 ** floor(log10(least_step))
    step = next(unit * times for times in (1, 2, 2.5, 5, 10) if unit * times >= least_step)
    first = floor(low / step + 1e-9)
    return [n * step for n in range(first, max(ceil(high / step - 1e-9), first + 1) + 1)]


class Classes(NamedTuple):
    """The labels as rows and columns. Too many numbers are put into ranges."""

    names: list[str]
    position: Callable[[Label], int]


def classes(dataset: Dataset) -> Classes | None:
    """None if there are too many categories to draw."""
    labels, numbers = dataset.labels, dataset.numbers
    if len(labels) <= (12 if any(each % 1 for each in numbers) else MOST_MATRIX_LABELS):
        return Classes(list(map(wording.label, labels)), labels.index)
    if not numbers:
        return None
    edges = _ticks(numbers[0], numbers[-1], most=6)
    return Classes(
        [f"≤ {edge:g}" for edge in edges],
        lambda label: min(int(np.searchsorted(edges, float(label))), len(edges) - 1),
    )


def matrix(dataset: Dataset, method: int, by: Classes) -> list[list[int]]:
    counts = [[0] * len(by.names) for _ in by.names]
    for (gold, predicted), count in Counter(pairs(dataset.items, method)).items():
        counts[by.position(gold)][by.position(predicted)] += count
    return counts


def distributions(dataset: Dataset, by: Classes) -> list[tuple[str, list[int]]]:
    """How often the gold column and each method give each class."""
    rows = [(item.gold, *item.predicted) for item in dataset.items]
    found = []
    for column, name in enumerate((dataset.gold, *dataset.methods)):
        counts = [0] * len(by.names)
        for label, count in Counter(row[column] for row in rows).items():
            if label is not None:
                counts[by.position(label)] += count
        found.append((name, counts))
    return found


class Spread(NamedTuple):
    measure: str
    kind: str
    n: int
    mean: float
    quartiles: list[float]


def text_quality(dataset: Dataset) -> list[Spread]:
    qualities = [item.details.quality for item in dataset.items if item.details]
    spreads = []
    for measure in ("chars", "smog", "emotionality"):
        for kind in TEXT_KINDS:
            found = (getattr(each[kind], measure) for each in qualities if kind in each)
            if values := [value for value in found if value is not None]:
                quartiles = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
                spreads.append(Spread(measure, kind, len(values), np.mean(values), quartiles))
    return spreads


class SpecialCase(NamedTuple):
    details: Details
    gold: float
    predicted: float
    reasons: list[Reason]


def special_cases(dataset: Dataset, method: int) -> list[SpecialCase]:
    """The widest gap first."""
    cases = [
        SpecialCase(details, gold, predicted, details.reasons[method])
        for gold, labels, _, details in dataset.items
        if details
        and isinstance(gold, int | float)
        and isinstance(predicted := labels[method], int | float)
        and round(abs(gold - predicted), 9) >= SPECIAL_GAP
    ]
    return sorted(cases, key=lambda case: -abs(case.gold - case.predicted))
