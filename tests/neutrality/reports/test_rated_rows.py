"""Rows from `rate` and from exports count as they do in the service."""

import json

import pytest
from typer.testing import CliRunner

from agents.statistics import METRICS
from neutrality.cli import app
from tests.neutrality.reports.test_compare import found
from tests.neutrality.reports.test_decisions import rated, text_of, values
from tests.neutrality.reports.test_evaluate import evaluate, report, results

LEVEL = "--predicted", "level"
REFUSALS = [
    rated(1, 1, 1),
    rated(2, 1, None, status="refused"),
    rated(3, 4, 4, status="scored", unread=["too_long", "refused"]),
    rated(4, 4, None, status="refused", unread=["refused"]),
    rated(5, 1, None, status="failed", unread=["failed"]),
]
EXPORTED_REFUSALS = """id,gold,level,status,unread,rater,earlier_pair
o1,1,1,scored,,m,
o2,1,,refused,,m,
o3,4,4,scored,too_long; refused,m,
o4,4,,refused,refused,m,
o5,1,,failed,failed,m,
"""


@pytest.mark.parametrize("rows", [REFUSALS, EXPORTED_REFUSALS], ids=["rate", "export"])
def test_a_refusal_is_an_alert(rows):
    (result,) = results(rows, *LEVEL)
    expected = {"alert_found": 2 / 3, "alert_precision": 0.5, "alert_rate": 0.8}
    assert values(result["alert"]) == expected | {"alert_recall": 1}
    assert values(result["thresholds"][0])["alert_rate"] == 0.6
    assert result["review_hours_per_1000"] == pytest.approx(800 * 5 / 60)
    assert (result["refused"], result["missing"]) == (3, 3)
    assert "refused in whole or part: 3." in evaluate(rows, *LEVEL).stdout
    page = text_of(report(rows, *LEVEL))
    assert "refused in whole or part: 3." in page
    assert "nor an alert: 1, of which problematic: 1." in page


@pytest.mark.parametrize("refusal", [{"status": "refused"}, {"unrated_part": "refused"}])
def test_a_refusal_stays_with_its_method_and_its_text(refusal):
    row = rated(1, 4, 4, svm=4, unread=["refused"])
    row["texts"]["full_text"] = {"level": None} | refusal
    methods = "level", "value", "svm", "texts.description.level", "texts.full_text.level"
    options = [word for method in methods for word in ("--predicted", method)]
    rates = [
        each["alert"]["alert_rate"]["value"] for each in results([row | {"value": 4}], *options)
    ]
    assert rates == [1, 1, 0, 0, 1]


def test_a_run_that_refuses_makes_more_work_and_flips():
    a = [rated(1, 1, 1), rated(2, 4, 4)]
    result = found(a, [row | {"level": None, "status": "refused"} for row in a])
    assert result["differences"]["alert_rate"]["value"] == 0.5
    assert result["differences"]["alert_precision"]["value"] == -0.5
    assert [(each["id"], each["right"]) for each in result["flipped"]] == [("o2", "a")]


@pytest.mark.parametrize("step", [0, 0.001], ids=["few decimals", "many decimals"])
def test_the_classes_of_a_value_are_its_levels(step):
    triples = [(4, 4, 3.875), (2, 2, 2.75), (3, 4, 3.875), (5, 5, 5)] * 10
    rows = [
        rated(n, gold, level, value=value - n * step)
        for n, (gold, level, value) in enumerate(triples)
    ]
    of_level, of_value = results(rows, *LEVEL, "--predicted", "value")
    differences = found(rows, rows, *LEVEL, "--predicted", "value")["differences"]
    assert of_value["metrics"]["accuracy"]["value"] == differences["accuracy"]["b"] == 0.75
    assert of_value["confusion"] == of_level["confusion"]
    assert list(of_value["metrics"]) == list(METRICS)
    for name in (name for name, metric in METRICS.items() if metric.needs == "classes"):
        assert of_value["metrics"][name] == of_level["metrics"][name]
        assert of_value["baseline"][name] == of_level["baseline"][name]
        assert differences[name]["value"] == 0
    error = sum(abs(row["gold"] - row["value"]) for row in rows) / 40
    assert of_value["metrics"]["mae"]["value"] == pytest.approx(error)
    assert differences["mae"]["b"] == pytest.approx(error)


def test_of_a_raters_rows_with_one_id_the_last_counts():
    last = [rated(1, 1, 1), rated(2, 4, 4)]
    rows = [rated(1, 1, 5), *last, last[1]]
    assert results(rows, *LEVEL) == results(last, *LEVEL)
    note = "a later one has the same id: 2."
    assert note in report(rows, *LEVEL)
    assert note in evaluate(rows, *LEVEL).stdout
    run = CliRunner().invoke(app, ["compare", "labels", "labels", "--gold", "gold", "--json"])
    for result in (json.loads(run.stdout), found(rows, last)):
        assert (result["pairs"], result["repeated"]) == (2, 2)


@pytest.mark.parametrize("fields", [{"rater": None}, {"id": None}, {"id": 1.5}])
def test_rows_without_a_rater_or_a_sound_id_all_count(fields):
    assert results([rated(1, 4, 4, **fields)] * 3, *LEVEL)[0]["n"] == 3
