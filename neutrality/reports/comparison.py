"""Two runs on the same items: B minus A, and the items on which they part."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from agents.statistics import METRICS, Estimate, Label, compare_weighted, measure
from neutrality.reports.dataset import Dataset, Item
from neutrality.reports.details import Details
from neutrality.reports.results import (
    Options,
    Result,
    alert_names,
    alert_sample,
    by_metric,
    confusion_of,
    if_enough,
    judge,
    raised,
)

_BETTER = {name: str(metric.better) for name, metric in METRICS.items()}
_BETTER |= {"alert_found": "higher", "alert_precision": "higher", "alert_rate": "neither"}


class Difference(NamedTuple):
    a: float | None
    b: float | None
    gap: Estimate
    """B minus A."""
    verdict: str


class Flip(NamedTuple):
    details: Details
    gold: Label | None
    predicted: tuple[Label | None, ...]
    right: int | None
    """The run that the gold label confirms: 0 is A, and 1 is B."""


@dataclass(frozen=True)
class Comparison:
    pairs: int
    """Items with a gold label and both predictions."""
    only_in: tuple[int, int]
    differences: dict[str, Difference]
    flips: list[Flip]
    """Those that B gets wrong come first, and those without a gold label last."""

    def right(self, run: int | None) -> int:
        return sum(flip.right == run for flip in self.flips)

    def as_json(self) -> dict[str, Any]:
        return {
            "pairs": self.pairs,
            "only_in": dict(zip("ab", self.only_in, strict=True)),
            "differences": {
                name: {"a": a, "b": b, **gap._asdict(), "verdict": verdict}
                for name, (a, b, gap, verdict) in self.differences.items()
            },
            "flipped": [_flip_as_json(flip) for flip in self.flips],
        }


def compare_runs(
    dataset: Dataset, results: list[Result], only_in: tuple[int, int], options: Options
) -> Comparison:
    items = dataset.items
    paired = [item for item in items if None not in item.predicted]
    found: dict[str, tuple[float | None, float | None, Estimate]] = {}
    if dataset.has_alerts:
        a, b = (raised(items, run, options.alert_level) for run in (0, 1))
        for name, gap in alert_names(alert_sample(items).differences(b, a)).items():
            found[name] = results[0].alert[name].value, results[1].alert[name].value, gap
    for names, seen in by_metric(dataset, paired):
        found |= _metrics(seen, names, options.seed)
    differences = {
        name: Difference(first, second, gap, judge(gap, _BETTER[name]))
        for name, (first, second, gap) in found.items()
    }
    threshold = options.alert_level if dataset.has_alerts else None
    flips = [flip for item in items + dataset.unlabelled if (flip := _flip(item, threshold))]
    flips.sort(key=lambda flip: (flip.right is None, flip.right))
    return Comparison(len(paired), only_in, differences, flips)


def _metrics(
    paired: list[Item], names: list[str], seed: int
) -> dict[str, tuple[float | None, float | None, Estimate]]:
    """A's value, B's, and the difference."""
    joint = Counter(
        (item.gold, second, first, item.weight)
        for item in paired
        for first, second in [item.predicted]
        if item.gold is not None and first is not None and second is not None
    )
    of_a, of_b = (measure(confusion_of(paired, run)) for run in (0, 1))
    return {
        name: (None, None, gap) if gap.value is None else (of_a[name], of_b[name], gap)
        for name, gap in if_enough(paired, compare_weighted(joint, names, seed=seed)).items()
    }


def _flip(item: Item, threshold: int | None) -> Flip | None:
    """An alert in one run alone. On a scale without alerts, another label."""
    answers: tuple[object, ...] = item.predicted
    wanted: object = item.gold
    if threshold is not None:
        answers, wanted = (item.alerts(0, threshold), item.alerts(1, threshold)), item.is_low
    if answers[0] == answers[1] or item.details is None:
        return None
    right = answers.index(wanted) if item.gold is not None and wanted in answers else None
    return Flip(item.details, item.gold, item.predicted, right)


def _flip_as_json(flip: Flip) -> dict[str, Any]:
    runs = {
        run: {"predicted": label, "reasons": [reason._asdict() for reason in reasons]}
        for run, label, reasons in zip("ab", flip.predicted, flip.details.reasons, strict=True)
    }
    right = None if flip.right is None else "ab"[flip.right]
    known = {"id": flip.details.id, "title": flip.details.title, "gold": flip.gold}
    return known | {"right": right} | runs
