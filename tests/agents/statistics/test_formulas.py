"""Every metric against scikit-learn, SciPy and `krippendorff`."""

import math
import warnings
from collections import Counter
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn import metrics

from agents.statistics import METRICS, Confusion, estimate, measure


def pairs_of(labels):
    return st.lists(st.tuples(labels, labels), min_size=2, max_size=40)


def alpha(rows, level):
    values = np.array(rows, dtype=float)
    if len(set(values[~np.isnan(values)])) == 1:
        return math.nan
    return krippendorff.alpha(values, level_of_measurement=level)


def on_classes(gold, predicted):
    expected = {"accuracy": metrics.accuracy_score(gold, predicted)}
    for average in ("macro", "weighted"):
        found = metrics.precision_recall_fscore_support(
            gold, predicted, average=average, zero_division=0
        )
        for name, value in zip(("precision", "recall", "f1"), found[:3], strict=True):
            expected[f"{name}_{average}"] = value
    codes = np.unique([gold, predicted], return_inverse=True)[1]
    return expected | {"alpha_nominal": alpha(codes, "nominal")}


def on_numbers(gold, predicted):
    varies = len(set(gold)) > 1
    return {
        "alpha_ordinal": alpha([gold, predicted], "ordinal"),
        "alpha_interval": alpha([gold, predicted], "interval"),
        "mae": metrics.mean_absolute_error(gold, predicted),
        "mse": metrics.mean_squared_error(gold, predicted),
        "rmse": metrics.root_mean_squared_error(gold, predicted),
        "r2": metrics.r2_score(gold, predicted) if varies else math.nan,
        "pearson": pearsonr(gold, predicted)[0] if varies and len(set(predicted)) > 1 else math.nan,
        "bias": np.mean(predicted) - np.mean(gold),
    }


def agrees(pairs, expected):
    found = measure(Confusion.from_pairs(pairs), expected)
    return found == pytest.approx(expected, abs=1e-9, rel=1e-9, nan_ok=True)


@settings(deadline=None, max_examples=60)
@given(pairs_of(st.sampled_from([-3, 0, 1, 2, 5])))
def test_levels_with_gaps(pairs):
    gold, predicted = map(list, zip(*pairs, strict=True))
    with warnings.catch_warnings(action="ignore"):
        kappa = metrics.cohen_kappa_score(gold, predicted, labels=range(-3, 6), weights="quadratic")
    expected = on_classes(gold, predicted) | on_numbers(gold, predicted)
    assert {*expected, "kappa_quadratic"} == set(METRICS)
    assert agrees(pairs, expected | {"kappa_quadratic": kappa})


@settings(deadline=None, max_examples=60)
@given(pairs_of(st.integers(0, 50).map(lambda tenths: 1000 + tenths / 10)))
def test_decimals_far_from_zero(pairs):
    assert agrees(pairs, on_numbers(*zip(*pairs, strict=True)))


@settings(deadline=None, max_examples=30)
@given(pairs_of(st.sampled_from(["advert", "lesson", "speech"])))
def test_categories(pairs):
    assert agrees(pairs, on_classes(*zip(*pairs, strict=True)))


@settings(deadline=None, max_examples=30)
@given(st.lists(st.lists(st.integers(0, 5), min_size=2, max_size=4), min_size=2, max_size=12))
def test_fractional_counts_give_alpha_for_any_number_of_editors(objects):
    cells = [(a, b, 1 / (len(each) - 1)) for each in objects for a, b in combinations(each, 2)]
    by_editor = np.transpose([each + [math.nan] * (4 - len(each)) for each in objects])
    found = measure(Confusion.from_cells(cells))["alpha_interval"]
    assert found == pytest.approx(alpha(by_editor, "interval"), abs=1e-9, nan_ok=True)


def test_a_matrix_gives_what_its_pairs_give():
    pairs = [(5, 4)] * 3 + [(4, 4)] * 5 + [(1, 2), (0, 5)]
    counted = Counter(pairs)
    matrix = [[counted[gold, predicted] for predicted in range(6)] for gold in range(6)]
    assert estimate(Confusion.from_matrix(matrix)) == estimate(Confusion.from_pairs(pairs))


@pytest.mark.parametrize(
    ("pairs", "name", "reason"),
    [
        ([], "mae", "there are no pairs"),
        ([(4, 4)] * 3, "alpha_interval", "all labels are the same"),
        ([(0.1, 0.1)] * 3, "kappa_quadratic", "all labels are the same"),
        ([(0.1, 0.3), (0.1, 0.7), (0.1, 0.7)], "r2", "the gold labels do not vary"),
        ([(3, 4), (5, 4)], "pearson", "the gold labels or the predictions do not vary"),
        ([("a", "b")], "mae", "the labels are categories, not numbers"),
        ([(4, n / 7) for n in range(35)], "accuracy", "the labels are continuous, not classes"),
    ],
)
def test_what_is_undefined_says_why(pairs, name, reason):
    confusion = Confusion.from_pairs(pairs)
    assert estimate(confusion)[name] == (None, None, None, reason)
    assert math.isnan(measure(confusion)[name])
