"""Gathers the pairs for `neutrality calibrate`, and judges the rule that it learns."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple

from rich.table import Table

from agents.evaluation import reader
from agents.scoring.calibration import FOLDS, MIN_PAIRS, Pair, cross_validate, pair_of
from agents.statistics import Confusion, Estimate, alert_quality, compare, estimate
from neutrality.cli.tables import table
from neutrality.files.answers import as_rated, rated_object
from neutrality.files.objects import earlier_bad_fields
from neutrality.files.problems import Problems
from neutrality.files.row import column_key
from neutrality.files.rows import read_rows
from schemas.errors import UserError
from schemas.levels import read_level
from schemas.rated import RatedObject

Labelled = Iterable[tuple[RatedObject, int | None]]

_RIVALS = {"default": "the default rule", "constant": "the constant guess"}


def from_file(path: Path, gold: str, problems: Problems) -> Labelled:
    for row in read_rows(path, problems, columns=[gold]):
        with problems.at(row):
            label = row.get(gold)
            if label is None and (reason := earlier_bad_fields(row).get(column_key(gold))):
                raise ValueError(f"{gold}: {reason}")
            yield rated_object(row), None if label is None else read_level(label)


def from_store(data_dir: Path) -> Labelled:
    with reader.reading(data_dir) as db:
        for scored, editorial in reader.pairs(db):
            yield as_rated(scored.model_dump()), editorial


class Selection(NamedTuple):
    rater: str
    pairs: list[Pair]
    left_out: dict[str, int]
    """How many objects, by the reason."""


def select(labelled: Labelled, rater: str | None) -> Selection:
    """The pairs of one rater, since each errs in its own way: by default the one with the most."""
    by_rater = defaultdict[str, list[Pair]](list)
    left_out = Counter[str]()
    for rated, editorial in labelled:
        if editorial is None:
            left_out["no editorial score"] += 1
        elif pair := pair_of(rated, editorial):
            by_rater[rated.rater].append(pair)
        else:
            left_out["no level"] += 1
    rater = rater or max(by_rater, key=lambda name: len(by_rater[name]), default="")
    pairs = by_rater.pop(rater, [])
    left_out.update({f"rated by {name!r}": len(others) for name, others in by_rater.items()})
    if len(pairs) < MIN_PAIRS:
        raise UserError(
            f"Calibration needs {MIN_PAIRS} objects with both a level and an editorial score, and "
            f"there are {len(pairs)}.{_left_out(left_out)}"
        )
    return Selection(rater, pairs, left_out)


class Report(NamedTuple):
    rater: str
    n: int
    left_out: dict[str, int]
    constant: int
    """The editors' median, which is the best constant guess."""
    methods: dict[str, dict[str, Estimate]]
    mae_over: dict[str, Estimate]
    """The calibrated rule's MAE minus that of each other method, on the same resamples."""

    @property
    def unbeaten(self) -> list[str]:
        """The methods whose MAE is not worse than the calibrated rule's beyond chance."""
        return [name for name, gap in self.mae_over.items() if gap.high is None or gap.high >= 0]

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "methods": {name: _as_json(metrics) for name, metrics in self.methods.items()},
            "mae_over": _as_json(self.mae_over),
            "beats_both": not self.unbeaten,
            "verdict": " ".join(self.verdict()),
        }

    def table(self) -> Table:
        rows = [
            [name, *(_shown(metrics[name]) for metrics in self.methods.values())]
            for name in self.methods["calibrated"]
        ]
        title = f"{self.n:,} objects, {FOLDS}-fold cross-validation, 95% intervals"
        return table(title, ["", "calibrated", "default", f"always {self.constant}"], rows)

    def verdict(self) -> Iterator[str]:
        yield f"The rater is {self.rater!r}.{_left_out(self.left_out)}"
        if self.unbeaten:
            rivals = " or ".join(_RIVALS[name] for name in self.unbeaten)
            yield f"The calibrated rule does not beat {rivals} on MAE, beyond chance."
        else:
            yield "The calibrated rule beats both the default rule and the constant guess on MAE."
        new, old = (self.methods[name]["alert_recall"].value for name in ("calibrated", "default"))
        if new is None or old is None:
            yield "No editorial score is 2 or less: alert recall is unknown, and no alert changes."
        elif new < old:
            yield f"It catches fewer low scores than the default rule: {new:.0%} against {old:.0%}."


def judge(selection: Selection) -> Report:
    gold = [pair.editorial for pair in selection.pairs]
    constant = median_low(gold)
    levels = {
        "calibrated": cross_validate(selection.pairs),
        "default": [pair.default_level for pair in selection.pairs],
        "constant": [constant] * len(gold),
    }
    return Report(
        rater=selection.rater,
        n=len(gold),
        left_out=selection.left_out,
        constant=constant,
        methods={name: _agreement(gold, predicted) for name, predicted in levels.items()},
        mae_over={
            name: compare(
                Counter(zip(gold, levels["calibrated"], levels[name], strict=True)), ["mae"]
            )["mae"]
            for name in _RIVALS
        },
    )


def _agreement(gold: Sequence[int], predicted: Sequence[int]) -> dict[str, Estimate]:
    confusion = Confusion.from_pairs(zip(gold, predicted, strict=True))
    return estimate(confusion, ["mae", "accuracy", "alpha_interval"]) | alert_quality(confusion)


def _as_json(estimates: dict[str, Estimate]) -> dict[str, Any]:
    return {name: found._asdict() for name, found in estimates.items()}


def _shown(found: Estimate) -> str:
    if found.value is None:
        return "undefined"
    limits = "" if found.low is None else f" [{found.low:.2f}, {found.high:.2f}]"
    return f"{found.value:.2f}{limits}"


def _left_out(counts: dict[str, int]) -> str:
    reasons = ", ".join(f"{count:,} ({reason})" for reason, count in counts.items())
    return f" Left out: {reasons}." if counts else ""
