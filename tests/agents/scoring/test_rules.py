import json
from fractions import Fraction
from math import ceil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.scoring.rules import SHIPPED, load_rule
from agents.scoring.score import score
from schemas.errors import UserError
from tests.support.answers import answers, lines, rated

FIXTURES = Path(__file__).parents[2] / "fixtures" / "format-1"
LIGHT_QUESTIONS = {11, 12, 13, 14, 15, 16, 23, 24}
POINTS = st.integers(1, 4)
ANY_ANSWERS = st.lists(st.none() | st.tuples(POINTS, POINTS), min_size=24, max_size=24).map(
    lambda given: answers(**{f"q{number}": each for number, each in enumerate(given, 1)})
)


def verdict(rule, given=(), overall=None, publisher=""):
    text = {"answers": given, "overall": overall}
    scored = score(rated(publisher, description=text), load_rule(str(rule)))
    return scored.value, scored.level


@given(ANY_ANSWERS)
def test_study_equals_its_formula_in_exact_arithmetic(given):
    sure = [
        (Fraction(1, 40 if each["question"] in LIGHT_QUESTIONS else 20), each["rating"])
        for each in given
        if each["confidence"] == 4
    ]
    most = sum(weight * 4 for weight, _ in sure)
    value = 5 * sum(weight * rating for weight, rating in sure) / most if sure else 0
    assert verdict("study", given, overall=3) == (float(value), ceil(value))


def test_study_keeps_exactly_4_at_4():
    given = answers(3, q1=(4, 4), q2=(4, 4), q3=(4, 4), q4=(4, 4))
    assert verdict("study", given) == (4, 4)


def test_the_other_readings_of_the_study():
    half_unsure = answers(None, q1=(4, 4), q2=(4, 3))
    assert verdict("study", half_unsure) == (5, 5)
    assert verdict("study-strict", half_unsure) == (2.5, 3)
    assert verdict("study", answers(1)) == (1.25, 2)
    assert verdict("study-percent", answers(1)) == (1.25, 1)
    assert verdict("study-percent", answers(2)) == (2.5, 3)


def test_the_point_table_is_not_proportional():
    miss = (2, 4)
    together = answers(q1=miss, q2=miss, q3=miss, q4=miss)
    spread = answers(q1=miss, q5=miss, q9=miss, q13=miss)
    assert verdict("study", together)[0] == 4.5
    assert verdict("point-table", together) == (pytest.approx(5 * 5 / 6), 4)
    assert verdict("point-table", spread) == (pytest.approx(5 * 4 / 6), 3)
    assert verdict("point-table", answers(None, q1=miss, q2=miss)) == (1.25, 1)
    assert verdict("point-table", answers(None)) == (None, None)


@pytest.mark.parametrize(
    ("given", "overall", "expected"),
    [
        (answers(4), 5, (5, 5)),
        (answers(4), 4, (4, 4)),
        (answers(4), None, (4, 4)),
        (answers(4), 2, (3, 3)),
        (answers(4), 1, (2.5, 2)),
        (answers(2, 3), None, (2.5, 2)),
        (answers(2), 3, (2.75, 3)),
        (answers(1), 0, (0.625, 1)),
        ((), 2, (2, 2)),
        (answers(None), 4, (4, 4)),
        (answers(None), None, (None, None)),
        (answers(1, confidence=2), None, (None, None)),
        (answers(None, q4=(1, 4)), None, (None, None)),
    ],
)
def test_default(given, overall, expected):
    assert verdict("default", given, overall) == expected


def test_default_does_not_mark_a_worksheet_down_for_what_it_does_not_teach():
    lacking = {f"q{number}": (1, 4) for number in (1, 5, 6, 9, 10, 11, 12, 16, 21, 22)}
    assert verdict("default", answers(**lacking), 5) == (5, 5)


def test_study_gives_five_real_descriptions_level_0(shared_data):
    rows = lines((shared_data / "answers-real.jsonl").read_text())
    wlo = [row["answers"] for row in rows if row["kind"] == "wlo"]
    assert [verdict("study", each)[1] for each in wlo].count(0) == 5
    assert {verdict("default", each)[1] for each in wlo} <= {None, 3, 4}


def test_rule_files_of_format_1_open():
    given = answers(q4=(2, 2), q8=(4, 2))
    assert verdict(FIXTURES / "rule-by-hand.json", given, 2) == (2.84375, 2)
    calibrated = FIXTURES / "rule-calibrated.json"
    assert verdict(calibrated, answers(), 4) == (4, 4)
    assert verdict(calibrated, answers(), 4, publisher="Freie  Schule") == (4.8, 5)
    assert verdict(calibrated, answers(q21=(1, 4)), 4, publisher="Freie Schule") == (1, 1)


def test_an_edited_copy_cannot_pass_for_the_shipped_rule(tmp_path):
    assert [load_rule(name).label for name in SHIPPED] == [f"{name}@1" for name in SHIPPED]
    labels = set()
    for confidence in (2, 3):
        edited = json.loads(SHIPPED["study"].read_text()) | {"min_confidence": confidence}
        (tmp_path / "mine.json").write_text(json.dumps(edited))
        labels.add(load_rule("mine.json").label)
    assert len(labels) == 2
    assert all(label.startswith("study@1+") for label in labels)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "format"),
        ({"min_confidense": 2}, "min_confidense"),
        ({"steps": [1, 0, 2, 3, 4]}, "must rise"),
        ({"formula": {"kind": "mean", "weights": {"25": 1}}}, "weights.25"),
        (
            {"formula": {"kind": "points", "groups": [{"questions": [1], "points": [1]}]}},
            "one more",
        ),
    ],
)
def test_a_wrong_rule_file_is_refused_with_its_cause(tmp_path, change, cause):
    (tmp_path / "r.json").write_text(json.dumps(json.loads(SHIPPED["study"].read_text()) | change))
    with pytest.raises(UserError, match=cause):
        load_rule("r.json")


def test_an_unknown_name_lists_the_rules():
    with pytest.raises(UserError, match=r"'studie' is neither .*study-percent"):
        load_rule("studie")
