import random

import pytest

from agents.similarity.document import Document
from agents.similarity.tuning import Pair, measure, split, tune
from schemas.errors import UserError
from tests.support.copies import words


def pair(n, percent, is_same, source=""):
    """Its similarity is `percent`."""
    start, shift = 1000 * n, 100 - percent
    texts = words(start, start + 102), words(start + shift, start + shift + 102)
    return Pair(*map(Document, texts), is_same, source)


def test_the_threshold_caps_false_merges_and_then_raises_recall():
    kinds = [(90, True), (70, True), (60, False), (50, True), (10, False)]
    pairs = [pair(10 * s + n, *kind, str(s)) for s in range(4) for n, kind in enumerate(kinds)]
    strict, lenient = tune(pairs, 0.99, present=0.8), tune(pairs, 0.75, present=0.8)
    assert (strict.threshold, lenient.threshold) == pytest.approx((0.65, 0.3))
    assert (strict.held_back.precision.value, strict.held_back.recall.value) == (1, 2 / 3)
    assert (lenient.held_back.precision.value, lenient.held_back.recall.value) == (0.75, 1)
    assert (strict.held_back_at_present.merged, strict.candidate_recall.value) == (2, 1)


def test_a_precision_that_no_threshold_reaches_is_not_claimed():
    pairs = [pair(2 * s + n, 90 - 10 * n, bool(n), str(s)) for s in range(4) for n in range(2)]
    assert not tune(pairs, 0.99, 0.8).meets_criterion


def test_pairs_that_share_a_text_or_source_stay_on_one_side_in_any_order():
    pairs = [pair(n, percent, True, str(n // 2)) for n in range(40) for percent in (90, 80)]
    pairs += [pair(n, percent, True) for n in range(40, 60) for percent in (90, 80)]
    halves = split(pairs)
    first, second = ({each.source or each.first for each in half} for half in halves)
    assert first.isdisjoint(second)
    assert list(map(len, halves)) == [60, 60]
    assert set(split(random.Random(0).sample(pairs, len(pairs)))[0]) == set(halves[0])


def test_a_zero_denominator_gives_no_rate():
    outcome = measure([pair(0, 10, False)], 0.8)
    assert (outcome.precision.value, outcome.precision.reason) == (None, "no pair was merged")
    assert outcome.recall.value is None


@pytest.mark.parametrize("count", [0, 1, 8])
def test_too_few_pairs_or_one_label_are_refused(count):
    with pytest.raises(UserError, match="needs more pairs"):
        tune([pair(n, 90, True) for n in range(count)], 0.99, 0.8)
