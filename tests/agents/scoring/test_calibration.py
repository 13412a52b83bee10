import random

from agents.scoring.calibration import cross_validate, learn_rule, pair_of
from agents.scoring.score import score
from tests.support.answers import answers, rated


def item(rating, overall, publisher="", **others):
    return rated(publisher, description={"answers": answers(rating, **others), "overall": overall})


def learned(*groups):
    """Each group is a count, an object and the editors' score for it."""
    pairs = [pair for count, each, level in groups for pair in [pair_of(each, level)] * count]
    return learn_rule(pairs, "")


def test_it_learns_which_publishers_editors_find_independent():
    rule = learned((40, item(4, 4, "Verein"), 5), (40, item(4, 4, "Verlag"), 4))
    assert [score(item(4, 4, name), rule).level for name in ("Verein", "Verlag")] == [5, 4]


def test_scores_that_are_all_high_do_not_stop_an_alert():
    rule = learned((500, item(4, 4, "Verein"), 5), (50, item(2, 2, "Verein"), 5))
    assert score(item(2, 2, "Verein"), rule).level == 2


def test_an_alert_stays_although_most_such_alerts_were_false():
    rule = learned((2000, item(4, 5), 5), (300, item(2, 2), 4), (25, item(2, 2), 2))
    assert [score(each, rule).level for each in (item(2, 2), item(4, 5))] == [2, 5]


def test_enough_low_scores_move_the_alert_both_ways():
    missed, false_alert = item(4, 4, q21=(1, 4)), item(4, 1)
    groups = (500, item(4, 4), 4), (30, item(1, 1), 1), (30, missed, 2), (60, false_alert, 4)
    rule = learned(*groups)
    assert [score(each, rule).level for _, each, _ in groups] == [4, 1, 2, 4]


def test_a_trusted_publishers_name_does_not_silence_an_alert():
    rule = learned((300, item(2, 2, "Amt"), 5), (300, item(4, 4), 4), (40, item(2, 2), 1))
    assert score(item(2, 2, "Amt"), rule).level <= 2


def test_a_low_score_is_laid_to_the_worse_text():
    mixed = rated(description={"overall": 4}, full_text={"overall": 2})
    rule = learned((100, mixed, 0), (100, rated(description={"overall": 4}), 4))
    assert [text.level for text in score(mixed, rule).texts.values()] == [4, 0]


def test_it_learns_from_a_text_in_parts_what_scoring_sees():
    slanted = {"answers": answers(None, q2=(1, 4), q3=(1, 4))}
    diluted = {"answers": answers(4, q2=(1, 4), q3=(1, 4)), "parts": [slanted]}
    failed = {"status": "failed", "unrated_part": "failed"}
    assert pair_of(rated(description=diluted | failed), 1).default_level == 1
    assert pair_of(rated(description={"overall": 4} | failed), 1) is None


def test_cross_validation_does_not_see_the_pair_that_it_scores():
    draw = random.Random(0)
    gold = [draw.choice([3, 5]) for _ in range(200)]
    pairs = [pair_of(item(4, 4, f"Verlag {at}"), level) for at, level in enumerate(gold)]
    assert set(cross_validate(pairs)) == {4}
