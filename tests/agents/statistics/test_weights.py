from statistics import NormalDist

import numpy as np
import pytest

from agents.statistics import AlertSample, Confusion, best_constant, estimate, share
from agents.statistics.weights import tail
from benchmarks.coverage import coverage


def test_a_weight_counts_like_repeated_rows_but_adds_no_certainty():
    rows = [(1, 1, 1), (1, 3, 1), (2, 2, 1), (5, 5, 9), (5, 4, 9), (4, 4, 9)] * 10
    weighted = Confusion.from_weighted(rows)
    repeated = Confusion.from_pairs((gold, p) for gold, p, times in rows for _ in range(times))
    ours, theirs = estimate(weighted), estimate(repeated)
    for name in ours:
        # Alpha's correction for small samples goes by the rows.
        within = 0.01 if name.startswith("alpha") else 1e-9
        assert ours[name].value == pytest.approx(theirs[name].value, abs=within), name
    assert ours["mae"].high - ours["mae"].low > 2 * (theirs["mae"].high - theirs["mae"].low)
    assert weighted.n == 60
    assert best_constant(weighted)["mae"].label == 5
    assert best_constant(weighted)["mae"].estimate.value == pytest.approx(20 / 30)


def test_a_small_heavy_stratum_widens_the_interval_to_students():
    beyond = tail(np.array([1000.0, 1.0]), np.array([11.0, 500.0]))
    assert NormalDist().inv_cdf(beyond) == pytest.approx(-2.228, abs=0.001)  # 10 degrees of freedom


def test_equal_weights_give_wilsons_intervals():
    found = AlertSample([True] * 4 + [False] * 6, [7.5] * 10).figures(
        [False] + [True] * 5 + [False] * 4
    )
    for name, counts in {"recall": (3, 4), "precision": (3, 5), "rate": (5, 10)}.items():
        assert found[name][:3] == pytest.approx(share(*counts)[:3])


def test_no_false_alert_among_few_heavy_rows_does_not_make_alerts_certain():
    due = [True] * 100 + [False] * 100
    precision = AlertSample(due, [1] * 100 + [49] * 100).figures(due)["precision"]
    assert precision.value == 1
    assert precision.low < 0.5


def test_identical_methods_do_not_differ():
    raised = [True] * 8 + [False] * 32
    for gap in (
        AlertSample([True] * 10 + [False] * 30, [1] * 40).differences(raised, raised).values()
    ):
        assert gap.low < gap.value == 0 < gap.high


@pytest.mark.parametrize("at_random", [False, True], ids=["weighted", "random"])
def test_intervals_cover_the_truth(at_random):
    """The benchmark's short form. With 100 runs, 95% lies between 88% and 100%."""
    found = coverage(2000, at_random, runs=100)
    shares = [each for by_name in found.values() for each in by_name.values()]
    assert min(shares) >= 0.88, found
    assert sum(shares) / len(shares) < 0.985, found
