import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from neutrality.cli import app
from tests.neutrality.reports.test_decisions import rated, text_of

GOLD = [1] * 20 + [4] * 40
A = [rated(n, gold, gold) for n, gold in enumerate(GOLD)]
B = [
    rated(n, gold, 4, texts={}, reason="Harmlos <b>\x1b[2J") if n < 10 else rated(n, gold, gold)
    for n, gold in enumerate(GOLD)
]


def compare(a, b, *options):
    for name, rows in (("a", a), ("b", b)):
        Path(name).write_text(rows if isinstance(rows, str) else "\n".join(map(json.dumps, rows)))
    return CliRunner().invoke(app, ["compare", "a", "b", "--gold", "gold", *options])


def found(a, b, *options):
    return json.loads(compare(a, b, "--json", *options).stdout)


def test_runs_are_matched_by_id_and_differences_are_b_minus_a():
    result = found([*A, rated(99, 4, 1)], B[::-1])
    assert (result["pairs"], result["only_in"]) == (60, {"a": 1, "b": 0})
    mae, recall = result["differences"]["mae"], result["differences"]["alert_found"]
    assert (mae["a"], mae["b"], mae["value"], mae["verdict"]) == (0, 0.5, 0.5, "worse")
    assert (recall["a"], recall["b"], recall["value"], recall["verdict"]) == (1, 0.5, -0.5, "worse")
    assert found(B, A)["differences"]["mae"]["verdict"] == "better"


def test_a_run_does_not_differ_from_itself():
    result = found(B, B)
    assert {each["verdict"] for each in result["differences"].values()} == {"no clear difference"}
    assert result["flipped"] == []


def test_flips_have_both_reasons_and_need_no_gold_label():
    flipped = found([*A, rated(70, None, 4)], [*B, rated(70, None, 2)])["flipped"]
    assert [each["right"] for each in flipped] == ["a"] * 10 + [None]
    assert [flipped[0][run]["reasons"][0]["text"][:7] for run in "ab"] == ["Grund 0", "Harmlos"]


def test_strangers_text_stays_text():
    run = compare(A, B, "--report", "r.html", "--language", "en")
    assert "A 1: Grund 0\n    B 4: Harmlos <b>\\x1b[2J" in run.stdout
    page = Path("r.html").read_text()
    assert "Harmlos &lt;b&gt;" in page
    assert "Found, of 100 100 50 -50 (-70 to -24)" in text_of(page)


def test_a_run_that_skips_the_hard_items_does_not_look_as_good():
    result = found(A, [row | {"level": None} if n < 10 else row for n, row in enumerate(A)])
    assert (result["pairs"], result["differences"]["mae"]["value"]) == (50, 0)
    assert result["differences"]["alert_found"]["verdict"] == "worse"


def test_two_columns_of_one_file():
    Path("a").write_text("gold,x,y\nleft,left,right\nright,right,right\n")
    columns = ["--predicted", "x", "--predicted", "y"]
    run = CliRunner().invoke(app, ["compare", "a", "a", "--gold", "gold", "--json", *columns])
    result = json.loads(run.stdout)
    assert result["differences"]["accuracy"]["value"] == -0.5
    assert result["differences"]["accuracy"]["verdict"] == "too few pairs"
    assert [each["id"] for each in result["flipped"]] == ["#2"]


def test_one_file_may_hold_the_gold_labels_and_the_weights():
    result = found("id,level\n1,1\n2,4\n", "id,level,gold,weight\n1,3,1,1\n2,4,4,9\n")
    assert result["differences"]["mae"]["value"] == pytest.approx(0.2)


def test_rows_that_disagree_on_the_gold_label_are_reported_and_left_out():
    run = compare("id;gold;level\n1;1;1\n2;4;4\n", "id;gold;level\n1;5;1\n2;4,0;4\n")
    assert "b, line 2: gold is '5', but '1' in a, line 2" in run.stderr
    assert "1 items, 1 with both" in run.stdout


def test_runs_without_any_pair():
    run = compare("id,gold,level\n1,4,\n", "id,gold,level\n1,4,4\n", "--report", "r.html")
    assert run.exception is None
    assert "Undefined, since there are no pairs" in run.stdout


@pytest.mark.parametrize(
    ("b", "options", "message"),
    [
        ("id,gold,level\nx,4,4\n", [], "have no id in common"),
        ("gold,level\n4,4\n", [], "have no id in common"),
        ("id,gold\no1,4\n", [], "has no column 'level'"),
        (B, ["--predicted", "level"] * 3, "Give --predicted once"),
        (B, ["--report", "b"], "would overwrite b"),
        (B, ["--by", "nothing"], "Neither file has a value"),
        (B, ["--gold", "nothing"], "No row has a label"),
    ],
)
def test_what_cannot_be_compared(b, options, message):
    assert message in str(compare(A, b, *options).exception)
