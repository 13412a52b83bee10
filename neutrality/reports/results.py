"""Each method's agreement with the gold labels, overall and per group."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from agents import statistics
from agents.rating.settings import RatingSettings
from agents.statistics import METRICS, AlertSample, Confusion, Estimate, Guess
from neutrality.reports.cost import Cost, estimate_cost, raters
from neutrality.reports.dataset import Dataset, Item
from schemas.levels import LEVELS, LOW_LEVEL, Language

MOST_MATRIX_LABELS = 25
LEAST_PAIRS = 30
"""With fewer, a bootstrap's interval is far too narrow: 4 of 4 would be certain."""
THRESHOLDS = LEVELS[:-1]
_TOO_FEW = "there are too few pairs for an interval"


class Options(NamedTuple):
    seed: int
    alert_level: int
    minutes: float
    """That an editor needs for one alert."""
    language: Language
    """Of the report."""
    settings: RatingSettings
    """For the prices and the prompts."""

    def hours_per_1000(self, rate: float | None) -> float | None:
        return None if rate is None else 1000 * rate * self.minutes / 60


@dataclass(frozen=True)
class Result:
    predicted: str
    group: str | None
    """None stands for all items."""
    confusion: Confusion
    """Of the classes."""
    missing: int
    """Items with a gold label and no prediction."""
    low: int
    """Items with a low gold label."""
    refused: int
    """Items that alert at any threshold, with or without a prediction."""
    silent: int
    """Items that have no prediction and raise no alert."""
    low_silent: int
    coverage: Estimate
    metrics: dict[str, Estimate]
    alert: dict[str, Estimate]
    thresholds: dict[int, dict[str, Estimate]]
    """Only for all items."""
    baseline: dict[str, Guess]
    main_metric: str
    against_constant: Estimate
    """In the main metric: the method minus the best constant guess."""
    cost: Cost
    hours: float | None
    """Of review, per 1,000 items."""

    @property
    def n(self) -> int:
        return self.confusion.n

    @property
    def verdict(self) -> str:
        """How the method stands to the best constant guess."""
        return judge(self.against_constant, METRICS[self.main_metric].better)

    @property
    def key_figures(self) -> dict[str, Estimate]:
        """Those that fit into a group's row."""
        alpha = "alpha_interval" if self.main_metric == "mae" else "alpha_nominal"
        found = self.alert | self.metrics
        names = ("alert_found", "alert_precision", self.main_metric, alpha)
        return {name: found[name] for name in names if name in found}

    def as_json(self) -> dict[str, Any]:
        labels = self.confusion.labels
        return {
            "predicted": self.predicted,
            "group": self.group,
            "n": self.n,
            "missing": self.missing,
            "refused": self.refused,
            "coverage": self.coverage._asdict(),
            "metrics": as_json(self.metrics),
            "alert": as_json(self.alert),
            "thresholds": [{"level": at, **as_json(each)} for at, each in self.thresholds.items()],
            "review_hours_per_1000": self.hours,
            "cost": self.cost.as_json(),
            "baseline": {
                name: {"guess": label, **found._asdict()}
                for name, (label, found) in self.baseline.items()
            },
            "against_constant": {"metric": self.main_metric, **self.against_constant._asdict()},
            "confusion": {"labels": labels, "counts": self.confusion.matrix().astype(int).tolist()}
            if len(labels) <= MOST_MATRIX_LABELS
            else None,
        }


def as_json(estimates: dict[str, Estimate]) -> dict[str, Any]:
    return {name: each._asdict() for name, each in estimates.items()}


def summary(dataset: Dataset, results: list[Result], options: Options) -> dict[str, Any]:
    """What `--json` prints."""
    return {
        "gold": dataset.gold,
        "without_gold": dataset.without_gold,
        "repeated": dataset.repeated,
        "weight": dataset.weight,
        "from_queue": dataset.from_queue,
        "alert_level": options.alert_level,
        "seed": options.seed,
        "raters": {
            name: [each._asdict() for each in raters(dataset.items, method)]
            for method, name in enumerate(dataset.methods)
        },
        "results": [result.as_json() for result in results],
    }


def judge(difference: Estimate, better: str) -> str:
    """Better or worse only if the interval of the difference excludes 0."""
    _, low, high, _ = difference
    if low is None or high is None:
        return "too few pairs"
    if low <= 1e-12 and high >= -1e-12:
        return "no clear difference"
    if better not in ("higher", "lower"):
        return "lower" if high < 0 else "higher"
    return "better" if (high < 0) == (better == "lower") else "worse"


def validate(dataset: Dataset, options: Options) -> list[Result]:
    """The overall results come first."""
    return [
        _result(dataset, method, group, options)
        for group in dataset.groups
        for method in range(len(dataset.methods))
    ]


def alert_sample(items: Sequence[Item]) -> AlertSample:
    return AlertSample([item.is_low for item in items], [item.weight for item in items])


def raised(items: Sequence[Item], method: int, threshold: int) -> list[bool]:
    return [item.alerts(method, threshold) for item in items]


def alert_names(figures: dict[str, Estimate]) -> dict[str, Estimate]:
    """Of all items, so a low one without a prediction or a refusal counts as not found."""
    names = {"recall": "alert_found", "precision": "alert_precision", "rate": "alert_rate"}
    return {names[name]: each for name, each in figures.items()}


def if_enough(items: Sequence[Item], estimates: dict[str, Estimate]) -> dict[str, Estimate]:
    """A bootstrap's estimates, without their intervals if these rest on too few items."""
    if round(statistics.effective_size(np.array([item.weight for item in items]))) >= LEAST_PAIRS:
        return estimates
    return {
        name: each if each.value is None else Estimate(each.value, reason=_TOO_FEW)
        for name, each in estimates.items()
    }


def by_metric(dataset: Dataset, items: list[Item]) -> list[tuple[list[str], list[Item]]]:
    """Names of metrics, with the items as those metrics see them. Those on classes come first."""
    if not dataset.classes_are_levels:
        return [(list(METRICS), items)]
    on_classes = [name for name, metric in METRICS.items() if metric.needs == "classes"]
    on_numbers = [name for name in METRICS if name not in on_classes]
    return [(on_classes, [item.as_levels() for item in items]), (on_numbers, items)]


def confusion_of(items: Sequence[Item], method: int) -> Confusion:
    return Confusion.from_weighted(
        (item.gold, predicted, item.weight)
        for item in items
        if item.gold is not None and (predicted := item.predicted[method]) is not None
    )


def _unless_flat(found: Estimate) -> Estimate:
    """No error so far does not make one impossible."""
    if found.low is not None and found.high is not None and found.high - found.low < 1e-12:
        return Estimate(found.value, reason="every resample gives the same value")
    return found


def _result(dataset: Dataset, method: int, group: str | None, options: Options) -> Result:
    items, seed = dataset.groups[group], options.seed
    paired = [item for item in items if item.predicted[method] is not None]
    confusions = [(names, confusion_of(seen, method)) for names, seen in by_metric(dataset, paired)]
    metrics: dict[str, Estimate] = {}
    guesses: dict[str, Guess] = {}
    for names, confusion in confusions:
        metrics |= if_enough(paired, statistics.estimate(confusion, names, seed=seed))
        guesses |= statistics.best_constant(confusion, names, seed)
    main = "mae" if dataset.numbers else "accuracy"
    _, unrounded = confusions[-1]
    gap = if_enough(paired, {main: statistics.against_constant(unrounded, main, seed)})
    guessed = if_enough(paired, {name: each.estimate for name, each in guesses.items()})
    silent = [i for i in items if i.predicted[method] is None and not i.is_refused(method)]
    sample = alert_sample(items)
    thresholds, alert = {}, {}
    if dataset.has_alerts:
        levels = THRESHOLDS if group is None else [options.alert_level]
        thresholds = {at: alert_names(sample.figures(raised(items, method, at))) for at in levels}
        recall = alert_sample(paired).figures(raised(paired, method, options.alert_level))["recall"]
        if recall.value is None:
            recall = Estimate(reason=f"no gold label is {LOW_LEVEL} or less")
        alert = thresholds[options.alert_level] | {"alert_recall": recall}
    return Result(
        predicted=dataset.methods[method],
        group=group,
        confusion=confusions[0][1],
        missing=len(items) - len(paired),
        low=sum(item.is_low for item in items),
        refused=sum(item.is_refused(method) for item in items),
        silent=len(silent),
        low_silent=sum(item.is_low for item in silent),
        coverage=sample.share([item.predicted[method] is not None for item in items]),
        metrics={name: _unless_flat(each) for name, each in metrics.items()},
        alert=alert,
        thresholds=thresholds if group is None else {},
        baseline={name: Guess(each.label, guessed[name]) for name, each in guesses.items()},
        main_metric=main,
        against_constant=gap[main],
        cost=estimate_cost(items, method, options.settings),
        hours=options.hours_per_1000(alert["alert_rate"].value) if alert else None,
    )
