"""The numbers behind the report's figures. Positions are percentages of an axis."""

from collections import Counter
from collections.abc import Callable
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from agents.statistics import METRICS, RELIABLE_ALPHA, Estimate, Label
from neutrality.reports.dataset import Dataset, Item, nearest_level
from neutrality.reports.details import Details, Reason
from neutrality.reports.results import MOST_MATRIX_LABELS, Result
from neutrality.reports.wording import Wording
from schemas.enriched import TEXT_KINDS
from schemas.levels import LEVELS

SPECIAL_GAP = 2


class Mark(NamedTuple):
    result: Result
    estimate: Estimate
    constant: float | None


class Panel(NamedTuple):
    name: str
    better: str
    marks: list[Mark]
    ticks: list[float]
    threshold: float | None

    def at(self, value: float) -> str:
        return f"{100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]):.1f}%"


def panels(results: list[Result]) -> list[Panel]:
    """One for each metric that is defined for some result."""
    return [found for name in METRICS if (found := _panel(name, results))]


def _panel(name: str, results: list[Result]) -> Panel | None:
    marks = [Mark(each, each.metrics[name], each.baseline[name].estimate.value) for each in results]
    values = [v for mark in marks for v in mark.estimate[:3] if v is not None]
    if not values:
        return None
    values += [mark.constant for mark in marks if mark.constant is not None]
    better = METRICS[name].better
    return Panel(
        name,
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
    """The labels as rows and columns."""

    names: list[str]
    position: Callable[[Label], int]
    are_levels: bool = False

    def positions(self, item: Item) -> list[int | None]:
        """The gold label's, and then each prediction's."""
        labels = (item.gold, *(item.levels if self.are_levels else item.predicted))
        return [None if label is None else self.position(label) for label in labels]


def classes(dataset: Dataset, words: Wording) -> Classes | None:
    """Decimals count under their level, or the nearest round number. None for too many classes."""
    labels, numbers = dataset.labels, dataset.numbers
    if dataset.classes_are_levels:
        return Classes(list(map(str, LEVELS)), lambda label: nearest_level(label) or 0, True)
    if len(labels) <= (12 if dataset.has_decimals else MOST_MATRIX_LABELS):
        return Classes(list(map(words.label, labels)), labels.index)
    if not numbers:
        return None
    centres = np.array(_ticks(numbers[0], numbers[-1], most=6))
    return Classes(
        [f"≈ {words.format(centre, 'g')}" for centre in centres],
        lambda label: int(abs(centres - float(label)).argmin()),
    )


def matrix(dataset: Dataset, method: int, by: Classes) -> list[list[int]]:
    cells = Counter((at[0], at[method + 1]) for at in map(by.positions, dataset.items))
    indices = range(len(by.names))
    return [[cells[gold, predicted] for predicted in indices] for gold in indices]


def distributions(dataset: Dataset, by: Classes) -> list[tuple[str, list[int]]]:
    """How often the gold column and each method give each class."""
    columns = map(Counter, zip(*map(by.positions, dataset.items), strict=True))
    return [
        (name, [counts[position] for position in range(len(by.names))])
        for name, counts in zip((dataset.gold, *dataset.methods), columns, strict=True)
    ]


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
        for item in dataset.items
        if (details := item.details)
        and isinstance(gold := item.gold, int | float)
        and isinstance(predicted := item.predicted[method], int | float)
        and round(abs(gold - predicted), 9) >= SPECIAL_GAP
    ]
    return sorted(cases, key=lambda case: -abs(case.gold - case.predicted))
