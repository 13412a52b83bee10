import csv
import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from neutrality.cli import app
from schemas.errors import UserError

PUBLISHED = {
    "accuracy": "accuracy",
    "recall_macro": "recall",
    "precision_macro": "precision",
    "f1_macro": "f_meas",
    "alpha_interval": "kripp_alpha",
}


def evaluate(content, *options):
    """Rows may be given as dicts, for JSON Lines."""
    text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
    Path("labels").write_text(text)
    method = [] if "--predicted" in options else ["--predicted", "p"]
    return CliRunner().invoke(app, ["evaluate", "labels", "--gold", "gold", *method, *options])


def results(content, *options):
    return json.loads(evaluate(content, "--json", *options).stdout)["results"]


def report(content, *options):
    assert evaluate(content, "--report", "r.html", "--language", "en", *options).exception is None
    return Path("r.html").read_text()


def test_the_published_figures(shared_data):
    published = list(csv.DictReader((shared_data / "validation-published.csv").open()))
    methods = [word for row in published for word in ("--predicted", row["name"])]
    found = results((shared_data / "validation-labels.csv").read_text(), *methods)
    for row, result in zip(published, found, strict=True):
        for ours, theirs in PUBLISHED.items():
            metric = result["metrics"][ours]
            assert metric["value"] == pytest.approx(float(row[f"{theirs}_point"]), abs=1e-9)
            limits = [float(row[f"{theirs}_{end}"]) for end in ("lower", "upper")]
            assert [metric["low"], metric["high"]] == pytest.approx(limits, abs=0.03)


def test_a_missing_prediction_is_dropped_pairwise_and_counted():
    p, q = results("gold,p,q\n4,2,4\n5,NA,3\n1,1,\n,3,3\n", "--predicted", "p", "--predicted", "q")
    assert (p["n"], p["missing"], p["coverage"]["value"]) == (2, 1, 2 / 3)
    assert (p["metrics"]["mae"]["value"], q["metrics"]["bias"]["value"]) == (1, -1)
    assert p["alert"]["alert_precision"]["value"] == 0.5
    assert p["confusion"] == {"labels": [1, 2, 4], "counts": [[1, 0, 0], [0, 0, 0], [0, 1, 0]]}


def test_an_item_counts_in_each_of_its_groups_and_columns_may_be_nested():
    rows = [
        {"gold": 4, "texts": {"description": {"level": 2}}, "fach": ["Kunst", "Sport"]},
        {"gold": 4, "texts": {"description": {"level": 4}}, "fach": ["KUNST"]},
        {"gold": 5, "texts": {}, "fach": []},
    ]
    found = results(rows, "--predicted", "texts.description.level", "--by", "fach")
    maes = {each["group"]: each["metrics"]["mae"]["value"] for each in found}
    assert maes == {None: 1, "(none)": None, "Kunst": 1, "Sport": 2}


def test_categories_have_no_distances_and_none_is_one_of_them():
    (found,) = results("gold,p\nLeft,left\nnone,none\nnone,right\nright,right\n")
    assert found["metrics"]["accuracy"]["value"] == 0.75
    assert found["metrics"]["mae"]["reason"] == "the labels are categories, not numbers"


def test_captions_and_decimal_commas_are_numbers():
    (found,) = results("gold;p\nneutrale Formulierung;3,5\n2-N eingefärbt;2,0\n")
    assert found["metrics"]["mae"]["value"] == 0.25


@pytest.mark.parametrize(
    ("value", "options", "cause"),
    [
        ("vier", [], "'vier' is not a number"),
        ("1e300", [], "'1e300' is too large"),
        ("44", ["--labels", "3,4,5"], "'44' is not among the labels 3, 4, 5"),
    ],
)
def test_a_value_that_is_no_label_names_its_row_and_the_rest_counts(value, options, cause):
    run = evaluate(f"gold,p\n4,4\n5,{value}\n3,4\n", *options)
    assert f"labels, line 3: p: {cause}" in run.stderr
    assert "n = 2, 1 missing" in run.stdout
    assert isinstance(run.exception, UserError)


def test_a_missing_column_is_named_with_those_that_exist():
    assert "no column 'p'. Its columns are: gold, q" in str(evaluate("gold,q\n1,2\n").exception)


def test_the_table_sets_the_constant_guess_beside_each_metric():
    table = evaluate("gold,p\n" + "4,2\n" * 30 + "5,5\n" * 10).stdout
    assert re.search(r"mae +1\.500 +\[1\.\d+, 1\.\d+\] +0\.250 +always 4", table)
    assert "Against the best constant guess: worse (mae +1.250" in table
    assert "Undefined, since no gold label is 2 or less: alert_recall" in table


def test_the_report_shows_special_cases_as_text_and_loads_nothing():
    finding = {"text": "description", "reason": "Wirbt <i>offen</i>.", "quote": "Kauft!"}
    rows = [
        {"id": "far", "title": "<script>", "gold": 5, "p": 3, "findings": [finding], "g": "<img>"},
        {"id": "near", "gold": 4, "p": 3, "description": "Ein kurzer Satz."},
    ]
    page = report(rows, "--by", "g")
    assert "p: 1 of 2 pairs" in page
    assert "Wirbt &lt;i&gt;offen&lt;/i&gt;. <q>Kauft!</q>" in page
    assert "Length in characters" in page
    assert not re.search(r"<script|<img|src=|href=|url\(", page)


@pytest.mark.parametrize(
    ("rows", "shown"),
    [
        ([(4, 4)], "too few pairs"),
        ([(4, None), (2, None)], "too few pairs"),
        ([(n % 60, n / 4.1) for n in range(200)], "≈ 50"),
        ([(f"class {n % 30}", f"class {n % 29}") for n in range(90)], "alpha_nominal"),
    ],
    ids=["one pair", "no pairs", "continuous", "many categories"],
)
def test_the_report_copes_with(rows, shown):
    assert shown in report([{"gold": gold, "p": p} for gold, p in rows])
