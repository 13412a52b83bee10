"""The metrics, computed for many resamples of one confusion matrix at once."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from agents.statistics.confusion import Confusion, Floats, Indices


class Samples:
    """The terms that metrics share. Each row of `counts` is one sample of the matrix's cells."""

    def __init__(self, confusion: Confusion, counts: Floats) -> None:
        self.confusion = confusion
        self.counts = counts
        self.n: Floats = counts.sum(axis=1)

    def _by_label(self, labels: Indices, counts: Floats) -> Floats:
        rows, width = len(counts), len(self.confusion.labels)
        bins = labels + width * np.arange(rows)[:, None]
        totals = np.bincount(bins.ravel(), counts.ravel(), rows * width)
        return totals.reshape(rows, width).astype(float, copy=False)

    @cached_property
    def gold(self) -> Floats:
        return self._by_label(self.confusion.gold, self.counts)

    @cached_property
    def predicted(self) -> Floats:
        return self._by_label(self.confusion.predicted, self.counts)

    @cached_property
    def pooled(self) -> Floats:
        return self.gold + self.predicted

    @cached_property
    def hits(self) -> Floats:
        same = self.confusion.gold == self.confusion.predicted
        return self._by_label(self.confusion.gold[same], self.counts[:, same])

    # Of each class. One that is never predicted has a precision of 0, and still counts.
    def precision(self) -> Floats:
        return np.nan_to_num(self.hits / self.predicted)

    def recall(self) -> Floats:
        return np.nan_to_num(self.hits / self.gold)

    def f1(self) -> Floats:
        return np.nan_to_num(2 * self.hits / self.pooled)

    def macro(self, by_class: Floats) -> Floats:
        return np.asarray(by_class.mean(axis=1, where=self.pooled > 0))

    def weighted(self, by_class: Floats) -> Floats:
        return np.divide(_dot(by_class, self.gold), self.n)

    def mean(self, by_cell: Floats) -> Floats:
        return np.divide(_dot(self.counts, by_cell), self.n)

    @cached_property
    def errors(self) -> Floats:
        values = self.confusion.values
        return values[self.confusion.predicted] - values[self.confusion.gold]

    @cached_property
    def bias(self) -> Floats:
        return self.mean(self.errors)

    @cached_property
    def mse(self) -> Floats:
        return self.mean(self.errors**2)

    @cached_property
    def gold_variance(self) -> Floats:
        return _variance(self.confusion.values, self.gold)

    @cached_property
    def predicted_variance(self) -> Floats:
        return _variance(self.confusion.values, self.predicted)

    @cached_property
    def chance_mse(self) -> Floats:
        """The squared error if gold labels and predictions were paired at random."""
        return self.gold_variance + self.predicted_variance + self.bias**2

    def alpha(self, observed: Floats, expected: Floats) -> Floats:
        """Krippendorff's alpha. `expected` is the distance of two labels drawn with replacement."""
        return 1 - (1 - 0.5 / self.n) * _ratio(observed, expected)


def _dot(left: Floats, right: Floats) -> Floats:
    """Row by row. `np.vecdot` starts BLAS threads on long rows, at 20 times the CPU time."""
    return np.asarray(np.einsum("...i,...i->...", left, right))


def _variance(values: Floats, counts: Floats) -> Floats:
    # Measured from a value that occurs, so that labels that do not vary give exactly 0.
    shifted = values - values[counts.argmax(axis=1), None]
    total = counts.sum(axis=1)
    weighted = shifted * counts
    variance: Floats = _dot(weighted, shifted) / total - (weighted.sum(axis=1) / total) ** 2
    return variance


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return np.where(denominator > 0, numerator / denominator, np.nan)


def _accuracy(s: Samples) -> Floats:
    return s.mean(np.where(s.confusion.gold == s.confusion.predicted, 1.0, 0.0))


def _alpha_nominal(s: Samples) -> Floats:
    shares = s.pooled / s.pooled.sum(axis=1, keepdims=True)
    return s.alpha(1 - _accuracy(s), 1 - _dot(shares, shares))


def _alpha_ordinal(s: Samples) -> Floats:
    """The ordinal distance is the interval distance of the labels' mean ranks."""
    ranks = s.pooled.cumsum(axis=1) - s.pooled / 2 - s.n[:, None]  # centred
    gaps = ranks.take(s.confusion.predicted, axis=1) - ranks.take(s.confusion.gold, axis=1)
    return s.alpha(s.mean(gaps**2), _dot(ranks**2, s.pooled) / s.n)


def _alpha_interval(s: Samples) -> Floats:
    return s.alpha(s.mse, s.chance_mse - s.bias**2 / 2)


def _pearson(s: Samples) -> Floats:
    covariance = (s.chance_mse - s.mse) / 2
    return _ratio(covariance, np.sqrt(s.gold_variance * s.predicted_variance)).clip(-1, 1)


class Metric(NamedTuple):
    meaning: str
    needs: Literal["classes", "numbers"]
    formula: Callable[[Samples], Floats]
    better: Literal["higher", "lower", "nearer 0"] = "higher"
    undefined_when: str = "all labels are the same"


METRICS = {
    "accuracy": Metric("Share of exact matches.", "classes", _accuracy),
    "precision_macro": Metric(
        "Precision, averaged over the classes.", "classes", lambda s: s.macro(s.precision())
    ),
    "recall_macro": Metric(
        "Recall, averaged over the classes.", "classes", lambda s: s.macro(s.recall())
    ),
    "f1_macro": Metric("F1, averaged over the classes.", "classes", lambda s: s.macro(s.f1())),
    "precision_weighted": Metric(
        "Precision, weighted by class size.", "classes", lambda s: s.weighted(s.precision())
    ),
    "recall_weighted": Metric(
        "Recall, weighted by class size.", "classes", lambda s: s.weighted(s.recall())
    ),
    "f1_weighted": Metric("F1, weighted by class size.", "classes", lambda s: s.weighted(s.f1())),
    "alpha_nominal": Metric("Krippendorff's alpha on categories.", "classes", _alpha_nominal),
    "alpha_ordinal": Metric("Krippendorff's alpha on ranks.", "numbers", _alpha_ordinal),
    "alpha_interval": Metric("Krippendorff's alpha on values.", "numbers", _alpha_interval),
    "kappa_quadratic": Metric(
        "Cohen's kappa, weighted by the squared difference of the values.",
        "numbers",
        lambda s: 1 - _ratio(s.mse, s.chance_mse),
    ),
    "mae": Metric("Mean absolute error.", "numbers", lambda s: s.mean(abs(s.errors)), "lower"),
    "mse": Metric("Mean squared error.", "numbers", lambda s: s.mse, "lower"),
    "rmse": Metric("Root of the mean squared error.", "numbers", lambda s: s.mse**0.5, "lower"),
    "r2": Metric(
        "Share of the gold labels' variance that is explained.",
        "numbers",
        lambda s: 1 - _ratio(s.mse, s.gold_variance),
        undefined_when="the gold labels do not vary",
    ),
    "pearson": Metric(
        "Pearson's correlation.",
        "numbers",
        _pearson,
        undefined_when="the gold labels or the predictions do not vary",
    ),
    "bias": Metric("Mean of prediction minus gold label.", "numbers", lambda s: s.bias, "nearer 0"),
}


def obstacle(confusion: Confusion, name: str) -> str | None:
    """Why a metric does not apply to these labels at all."""
    if not confusion.counts.any():
        return "there are no pairs"
    if METRICS[name].needs == "numbers" and not confusion.is_numeric:
        return "the labels are categories, not numbers"
    if METRICS[name].needs == "classes" and confusion.is_continuous:
        return "the labels are continuous, not classes"
    return None


def measure_samples(confusion: Confusion, counts: Floats, names: Iterable[str]) -> Floats:
    """A row for each metric and a column for each row of `counts`. NaN where undefined."""
    samples = Samples(confusion, confusion.weigh(counts))
    undefined = np.full(len(counts), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.array(
            [
                undefined if obstacle(confusion, name) else METRICS[name].formula(samples)
                for name in names
            ]
        )


def measure(confusion: Confusion, names: Iterable[str] = METRICS) -> dict[str, float]:
    """The metrics without intervals; NaN where undefined. Here counts may be fractions."""
    names = list(names)
    values = measure_samples(confusion, confusion.counts[None], names)
    return dict(zip(names, values.ravel().tolist(), strict=True))
