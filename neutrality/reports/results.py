"""Each method's agreement with the gold labels, overall and per group."""

from dataclasses import dataclass
from typing import Any

from agents import statistics
from agents.statistics import METRICS, Confusion, Estimate, Guess, Label
from neutrality.reports.dataset import Dataset, Item
from schemas.levels import ALERT_LEVEL, LEVELS

MOST_MATRIX_LABELS = 25


@dataclass(frozen=True)
class Result:
    predicted: str
    group: str | None
    """None stands for all items."""
    confusion: Confusion
    missing: int
    """Items with a gold label and no prediction."""
    coverage: Estimate
    metrics: dict[str, Estimate]
    alert: dict[str, Estimate]
    baseline: dict[str, Guess]
    main_metric: str
    against_constant: Estimate
    """In the main metric: the method minus the best constant guess."""

    @property
    def n(self) -> int:
        return self.confusion.n

    @property
    def verdict(self) -> str:
        """How the method stands to the best constant guess, by the interval of the difference."""
        _, low, high, _ = self.against_constant
        if low is None or high is None:
            return "too few pairs"
        if low <= 0 <= high:
            return "no clear difference"
        is_lower_better = METRICS[self.main_metric].better == "lower"
        return "better" if (high < 0) == is_lower_better else "worse"

    def as_json(self) -> dict[str, Any]:
        labels = self.confusion.labels
        return {
            "predicted": self.predicted,
            "group": self.group,
            "n": self.n,
            "missing": self.missing,
            "coverage": self.coverage._asdict(),
            "metrics": {name: each._asdict() for name, each in self.metrics.items()},
            "alert": {name: each._asdict() for name, each in self.alert.items()},
            "baseline": {
                name: {"guess": label, **found._asdict()}
                for name, (label, found) in self.baseline.items()
            },
            "against_constant": {"metric": self.main_metric, **self.against_constant._asdict()},
            "confusion": {"labels": labels, "counts": self.confusion.matrix().astype(int).tolist()}
            if len(labels) <= MOST_MATRIX_LABELS
            else None,
        }


def validate(dataset: Dataset, seed: int = 0) -> list[Result]:
    """The overall results come first."""
    return [
        _result(dataset, method, group, seed)
        for group in dataset.groups
        for method in range(len(dataset.methods))
    ]


def pairs(items: list[Item], method: int) -> list[tuple[Label, Label]]:
    return [
        (item.gold, predicted)
        for item in items
        if item.gold is not None and (predicted := item.predicted[method]) is not None
    ]


def _result(dataset: Dataset, method: int, group: str | None, seed: int) -> Result:
    items = dataset.groups[group]
    confusion = Confusion.from_pairs(pairs(items, method))
    main_metric = "mae" if dataset.numbers else "accuracy"
    return Result(
        predicted=dataset.methods[method],
        group=group,
        confusion=confusion,
        missing=len(items) - confusion.n,
        coverage=statistics.share(confusion.n, len(items)),
        metrics=statistics.estimate(confusion, seed=seed),
        alert=statistics.alert_quality(confusion) if _is_editors_scale(dataset.numbers) else {},
        baseline=statistics.best_constant(confusion, seed=seed),
        main_metric=main_metric,
        against_constant=statistics.against_constant(confusion, main_metric, seed),
    )


def _is_editors_scale(numbers: list[float]) -> bool:
    return bool(numbers) and numbers[0] >= LEVELS[0] and ALERT_LEVEL < numbers[-1] <= LEVELS[-1]
