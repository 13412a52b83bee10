import pytest
from scipy.stats import chi2

from agents.statistics import Confusion, estimate, share
from agents.statistics.rare_levels import estimate_with_rare_levels, share_with_few_cases
from benchmarks.audit import RATERS, coverage

NAMES = ("mae", "alpha_interval")


def test_the_audits_intervals_cover_the_truth():
    """The short form of benchmarks/audit.py. 300 runs have a standard error of 1.3 points."""
    found = coverage(RATERS["good"], size=300, runs=300)
    assert len(found) == 7
    assert min(found.values()) >= 0.92
    assert max(found[name] for name in NAMES) <= 0.98


def test_the_values_are_the_plain_ones_and_a_few_agreeing_pairs_prove_little():
    confusion = Confusion.from_pairs([(4, 4), (5, 5)] * 2)
    found = estimate_with_rare_levels(confusion, NAMES)
    assert (found["mae"].value, found["mae"].low) == (0, 0)
    assert found["alpha_interval"].low < 0.667
    assert found["alpha_interval"].value == found["alpha_interval"].high == 1


@pytest.mark.parametrize("few", [1, 2, 3])
def test_a_share_with_few_cases_has_poissons_bound(few):
    least = chi2.ppf(0.05, 2 * few) / 2 / 20
    assert share_with_few_cases(few, 20).low == pytest.approx(least, abs=1e-5)
    assert share_with_few_cases(20 - few, 20).high == pytest.approx(1 - least, abs=1e-5)
    assert share_with_few_cases(3 + few, 20) == share(3 + few, 20)


def test_what_is_undefined_says_why():
    for pairs in ([], [(4, 4)], [(4, 4)] * 9):
        confusion = Confusion.from_pairs(pairs)
        alpha = estimate_with_rare_levels(confusion, NAMES)["alpha_interval"]
        assert alpha == estimate(confusion, NAMES)["alpha_interval"]
        assert alpha.value is None
