"""What `evaluate` tells those who decide on a model."""

import json
import re
import shutil
from pathlib import Path

import pytest

from schemas.errors import UserError
from tests.neutrality.reports.test_evaluate import evaluate, report, results

# As in the study's sample, low items are far too many: each harmless row stands for 49.
SAMPLE = "gold,p,weight\n" + "1,1,1\n" * 45 + "2,3,1\n" * 5 + "4,4,49\n" * 49 + "4,2,49\n"


def rated(number, gold, level, **fields):
    reason = {"text": "description", "reason": f"Grund {number}"}
    texts = {"description": {"level": level, "chars_read": 400, "findings": [reason]}}
    row = {"id": f"o{number}", "gold": gold, "level": level, "texts": texts}
    return row | {"rater": "org/m/compact@0a1b2c3d", "rule": "default@1"} | fields


def values(figures):
    return {name: each["value"] for name, each in figures.items() if name != "level"}


def text_of(page):
    return " ".join(re.sub(r"<style>.*</style>|<[^>]+>", " ", page, flags=re.S).split())


def test_weights_make_the_figures_those_of_the_catalogue():
    (found,) = results(SAMPLE)
    assert values(found["alert"]) == pytest.approx(
        {"alert_found": 0.9, "alert_recall": 0.9, "alert_precision": 45 / 94, "alert_rate": 0.0376}
    )
    assert found["metrics"]["mae"]["value"] == pytest.approx(103 / 2500)
    assert "100 rows stand for the 2,500 items" in evaluate(SAMPLE).stdout
    assert results(SAMPLE, "--unweighted")[0]["alert"]["alert_precision"]["value"] == 45 / 46
    assert results(SAMPLE.replace("weight", "w"), "--weight", "w") == [found]


@pytest.mark.parametrize("weight", ["0", "-1", "", "heavy", "1e99"])
def test_a_row_with_a_bad_weight_is_reported_and_left_out(weight):
    run = evaluate(f"gold,p,weight\n4,4,2\n5,1,{weight}\n3,4,2\n")
    assert "labels, line 3: weight: " in run.stderr
    assert "n = 2, 0 missing" in run.stdout


@pytest.mark.parametrize("options", [["--weight", "w"], ["--minutes", "nan"], ["--minutes", "0"]])
def test_bad_options_are_refused(options):
    assert isinstance(evaluate("gold,p\n4,4\n", *options).exception, UserError)


def test_labels_from_the_queue_are_named_as_such():
    run = evaluate("gold,p,origin\n1,1,review\n4,4,audit\n")
    assert "Gold labels from the editors' lists: 1." in run.stdout


def test_a_value_alerts_and_is_counted_as_its_level():
    pairs = [(2, 2.4), (2, 2.5), (3, 2.51), *((4, 4.01 + n / 100) for n in range(30))]
    rows = [{"gold": gold, "p": value} for gold, value in pairs]
    assert values(results(rows)[0]["alert"]) == values(results(rows)[0]["thresholds"][2]) | {
        "alert_recall": 1,
        "alert_precision": 1,
    }
    assert re.findall(r'"agrees"[^>]*>([^<\s]+)', report(rows)) == ["·", "·", "2", "1", "30", "·"]


def test_a_value_follows_the_rules_own_steps():
    rows = [{"gold": 2, "value": 2.9, "level": 2}, {"gold": 4, "value": 3.9, "level": 4}]
    assert results(rows, "--predicted", "value")[0]["alert"]["alert_recall"]["value"] == 1


def test_a_low_item_without_a_level_is_not_found():
    (found,) = results("gold,p\n1,1\n1,\n2,\n0,\n4,4\n")
    assert values(found["alert"])["alert_found"] == 0.25


def test_the_threshold_moves_the_alerts_and_not_what_is_problematic(monkeypatch):
    content = "gold,p\n2,2\n2,3\n3,3\n4,4\n"
    expected = {"alert_found": 1, "alert_precision": 2 / 3, "alert_rate": 0.75}
    (usual,) = results(content)
    assert values(usual["alert"])["alert_found"] == 0.5
    assert values(usual["thresholds"][3]) == expected
    (moved,) = results(content, "--alert-level", "3")
    assert values(moved["alert"]) == expected | {"alert_recall": 1}
    assert moved["metrics"] == usual["metrics"]
    monkeypatch.setenv("NEUTRALITY_ALERT_LEVEL", "3")
    assert results(content) == [moved]


@pytest.mark.parametrize("content", ["1,1\n2,2\n4,4\n5,5\n", "4,1\n5,1\n"])
def test_a_few_pairs_give_no_verdict_and_no_bootstrap_interval(content):
    assert results(f"gold,p\n{content}")[0]["metrics"]["alpha_interval"]["low"] is None
    assert "too few pairs" in report(f"gold,p\n{content}")


def test_no_error_so_far_is_not_certainty():
    accuracy = results("gold,p\n" + "1,1\n4,4\n" * 20)[0]["metrics"]["accuracy"]
    assert (accuracy["value"], accuracy["low"]) == (1, None)


@pytest.mark.parametrize("other", ["old", "texts.full_text.level"])
def test_reasons_stay_with_their_method(other):
    row = rated(1, 5, 1, old=1, findings=[{"text": "description", "reason": "Grund 1"}])
    row["texts"]["full_text"] = {"level": 1}
    assert "Grund 1" not in report([row], "--predicted", other)
    assert report([row], "--predicted", other, "--predicted", "level").count("Grund 1") == 1


def test_the_cost_is_an_estimate_or_absent_with_the_reason(monkeypatch):
    def cost(**fields):
        rows = [rated(1, 4, 4, **fields), rated(2, 1, 1, **fields)]
        return tuple(results(rows, "--predicted", "level")[0]["cost"].values())

    assert cost() == (None, "NEUTRALITY_PRICES has no price for the model")
    assert cost(rater="builtin@1") == (0, None)
    assert cost(rater=None) == (None, "the rows do not name the rater")
    monkeypatch.setenv("NEUTRALITY_PRICES", "org/m=0/0/10")
    assert cost() == (pytest.approx(1.16), None)
    assert cost(texts={"full_text": {"chars_read": 13_000}})[0] == pytest.approx(3 * 1.16)
    assert cost(texts=None) == (None, "the rows do not have the texts' lengths")
    monkeypatch.setenv("NEUTRALITY_PRICES", "org/m=1/0/0")
    assert cost()[0] == pytest.approx(1.243 + 0.1, rel=0.15)  # the prompt's counted tokens


def test_each_group_has_one_row():
    content = "gold,p,g\n" + "".join(f"{n % 6},{n % 5},Fach {n % 40}\n" for n in range(200))
    lines = evaluate(content, "--by", "g").stdout.splitlines()
    assert sum("Fach" in line for line in lines) == 40
    assert len(lines) < 90


def test_the_report_opens_with_the_answers_and_names_what_it_rests_on():
    pairs = [(1, 1)] * 9 + [(2, 3)] + [(4, 2)] * 3 + [(4, 4)] * 87
    rows = "\n".join(json.dumps(rated(n, *pair)) for n, pair in enumerate(pairs)) + "\n{broken"
    options = "--predicted", "level", "--report", "r.html", "--minutes", "10", "--seed", "7"
    evaluate(rows, *options)
    page = text_of(Path("r.html").read_text())
    for words in (
        "problematischen Materialien werden gefunden 90 wahrscheinlich 60 bis 98",
        "Von 100 Meldungen sind berechtigt 75",
        "20,0 Std. 120 Meldungen",
        "Modell: org/m · Prompt: compact@0a1b2c3d · Regel: default@1",
        "abgewiesene Zeilen 1: labels, Zeile 101",
        "(Seed) 7,",
    ):
        assert words in page
    assert not re.search("schlechter|besser", page.partition("Für Fachleute")[0])


def test_the_warning_follows_the_count_and_a_range_stands_in_parentheses():
    page = text_of(report("gold,p\n1,1\n4,4\n"))
    assert "that holds for 1. That is too few to be sure. An automatic level" in page
    assert "chosen 100 (21 to 100) 100 (21 to 100)" in page
    assert "()" not in page


@pytest.mark.parametrize("methods", [["p"], ["p", "q"]])
def test_the_german_report_names_the_items_without_a_group_in_german(methods):
    options = [word for method in methods for word in ("--predicted", method)]
    content = "gold,p,q,g\n1,1,2,\n4,4,4,Kunst\n"
    page = text_of(report(content, *options, "--by", "g", "--language", "de"))
    assert "(none)" not in page
    assert "(ohne Angabe)" in page.partition("Alle Maße")[2]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_report_fits_a_phone_and_prints_whole():
    from playwright.sync_api import sync_playwright
    from pypdfium2 import PdfDocument

    rows = [rated(n, n % 6, n % 5, title="Lang" * 40, g=f"Fach {n % 3}") for n in range(60)]
    methods = "--predicted", "level", "--predicted", "texts.description.level"
    cases = re.findall(r"Grund \d+", report(rows, *methods, "--by", "g", "--language", "de"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.goto(Path("r.html").resolve().as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        printed = " ".join(each.get_textpage().get_text_range() for each in PdfDocument(page.pdf()))
    assert re.findall(r"Grund \d+", printed) == cases != []
