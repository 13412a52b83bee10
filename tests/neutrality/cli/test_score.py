import json

from tests.support.answers import answers, lines, write_rows
from tests.support.command import neutrality


def test_rows_are_scored_and_the_output_can_be_scored_again(tmp_path):
    written = [each | {"rating": "N/A", "confidence": "N/A"} for each in answers()]
    rows = [
        {"id": "a", "answers": answers(3), "overall": 5, "full_text": "Ein Text.", "gold": 4},
        {"id": "b", "answers": written},
    ]
    first = neutrality("score", write_rows(tmp_path / "rows.jsonl", rows))
    a, b = lines(first.stdout)
    assert (a["value"], a["level"], a["gold"]) == (4.375, 4, 4)
    assert a["texts"]["full_text"]["text"] == "Ein Text."
    assert (b["status"], b["level"]) == ("insufficient_evidence", None)

    again = lines(neutrality("score", "-", "--rule", "study", stdin=first.stdout).stdout)
    assert [(row["value"], row["rule"]) for row in again] == [(3.75, "study@1"), (0, "study@1")]
    assert again[0]["gold"] == 4


def test_bad_rows_are_named_and_the_good_ones_kept(tmp_path):
    rows = [
        {"id": "range", "answers": answers(5)},
        {"id": "twice", "answers": answers() * 2},
        {"id": "nothing", "title": "x"},
        {"id": "builtin", "rater": "builtin@1", "texts": {"description": {"overall": 4}}},
        {"id": "good", "answers": answers()},
    ]
    done = neutrality("score", write_rows(tmp_path / "rows.jsonl", rows), "--rule", "study")
    assert done.returncode == 1
    assert [row["id"] for row in lines(done.stdout)] == ["good"]
    causes = ["or equal to 4", "number of its own", "no answers", "needs the 24 answers"]
    for line, (cause, message) in enumerate(zip(causes, done.stderr.splitlines(), strict=False), 1):
        assert f"rows.jsonl, line {line}:" in message
        assert cause in message


def test_compare_shows_how_levels_and_ranks_move():
    rows = [
        {"id": "[red]unsure", "answers": answers(4, confidence=3)},
        {"id": "low", "answers": answers(1)},
        {"id": "high", "answers": answers(4)},
        {"id": "none", "answers": answers(None)},
    ]
    stdin = "\n".join(map(json.dumps, rows))
    unsure, *_, none = lines(
        neutrality("score", "-", "--compare", "study", "--json", stdin=stdin).stdout
    )
    assert unsure["rules"] == {
        "default@1": {"value": 4, "level": 4, "percentile": 200 / 3},
        "study@1": {"value": 0, "level": 0, "percentile": 25},
    }
    assert none["rules"]["default@1"] is None

    tables = " ".join(neutrality("score", "-", "--compare", "study", stdin=stdin).stdout.split())
    assert "both score 3 level rises 2 level falls 1 starts to alert 1 stops alerting 0" in tables
    assert "[red]unsure 4.00 / 4 / 67 0.00 / 0 / 25" in tables
