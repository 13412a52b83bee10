import tracemalloc
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from agents.statistics import (
    Confusion,
    against_constant,
    alert_quality,
    best_constant,
    compare,
    estimate,
    share,
)


def levels(n, seed=1):
    random = np.random.default_rng(seed)
    gold = random.integers(6, size=n)
    return gold, (gold + random.integers(-1, 3, size=n)).clip(0, 5)


def confusion_of(gold, predicted):
    return Confusion.from_pairs(zip(gold.tolist(), predicted.tolist(), strict=True))


def scipy_interval(values):
    found = stats.bootstrap((values,), np.mean, n_resamples=4000, method="percentile", rng=3)
    return pytest.approx(tuple(found.confidence_interval), abs=0.25 * found.standard_error)


@pytest.mark.parametrize("n", [100, 1000], ids=["draws pairs", "draws counts"])
def test_the_interval_is_that_of_resampled_pairs(n):
    gold, predicted = levels(n)
    mae = estimate(confusion_of(gold, predicted))["mae"]
    assert (mae.low, mae.high) == scipy_interval(abs(gold - predicted))


def test_the_seed_decides_the_interval_and_the_order_of_pairs_does_not():
    gold, predicted = levels(200)
    first = estimate(confusion_of(gold, predicted))
    assert first == estimate(confusion_of(gold[::-1], predicted[::-1]))
    assert first != estimate(confusion_of(gold, predicted), seed=1)


def test_one_pair_has_no_interval():
    found = estimate(Confusion.from_pairs([(4, 2)]))["mae"]
    assert found == (2, None, None, "there are too few pairs for an interval")


def test_an_interval_says_when_it_leaves_out_resamples():
    found = estimate(Confusion.from_pairs([(4, 4)] * 20 + [(2, 3)]))
    assert "leaves out" in found["r2"].reason
    assert found["mae"].reason is None


def test_a_comparison_is_paired():
    gold, first = levels(400)
    second = np.where(np.arange(400) < 60, gold, first)
    joint = Counter(zip(gold.tolist(), first.tolist(), second.tolist(), strict=True))
    gaps = abs(gold - first) - abs(gold - second)
    difference = compare(joint)["mae"]
    assert difference.value == pytest.approx(gaps.mean())
    assert (difference.low, difference.high) == scipy_interval(gaps)
    assert compare({(4, 3, 3): 5, (2, 2, 2): 5})["mae"][:3] == (0, 0, 0)
    assert compare({})["mae"].reason == "there are no pairs"


def test_each_metric_gets_the_constant_that_suits_it():
    confusion = Confusion.from_pairs((gold, 3) for gold in [0, 2, 4, 4, 5, 5, 5])
    guesses = best_constant(confusion)
    found = {name: (guesses[name].label, guesses[name].estimate.value) for name in guesses}
    assert found["accuracy"] == pytest.approx((5, 3 / 7))
    assert found["mae"] == pytest.approx((4, 9 / 7))
    assert found["r2"] == pytest.approx((25 / 7, 0))
    assert against_constant(confusion).value == pytest.approx(12 / 7 - 9 / 7)


def test_without_pairs_there_is_no_constant():
    empty = Confusion.from_matrix(np.zeros((6, 6)))
    assert best_constant(empty)["mae"] == (None, (None, None, None, "there are no pairs"))
    assert against_constant(empty).reason == "there are no pairs"
    assert alert_quality(empty)["alert_recall"].value is None


def test_precision_and_recall_of_the_alert():
    found = alert_quality(Confusion.from_pairs([(1, 2), (2, 4), (0, 3), (5, 2), (4, 4)]))
    assert (found["alert_precision"].value, found["alert_recall"].value) == (1 / 2, 1 / 3)
    calm = alert_quality(Confusion.from_pairs([(4, 2)]))
    assert calm["alert_recall"].reason == "no gold label is 2 or less"


@pytest.mark.parametrize(("part", "whole"), [(0, 5), (3, 3), (17, 40)])
def test_a_share_has_wilsons_interval(part, whole):
    expected = stats.binomtest(part, whole).proportion_ci(method="wilson")
    assert share(part, whole)[:3] == pytest.approx((part / whole, *expected))


def test_thousands_of_distinct_values_need_little_memory():
    gold, predicted = levels(5000)
    confusion = confusion_of(gold, predicted + np.linspace(0, 0.9, 5000))
    tracemalloc.start()
    found = estimate(confusion, resamples=500)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found["pearson"].low < found["pearson"].value < found["pearson"].high
    assert peak < 20_000_000
