import csv

from agents.rating.builtin.rater import BuiltinRater
from tests.support.answers import lines, write_rows
from tests.support.command import neutrality


def about(animal, number):
    return (
        f"Auf dem Blatt {number} ist ein {animal} zu sehen, und die Klasse malt ihn mit Farben aus."
    )


def test_train_fits_an_operators_own_labels_and_keeps_the_good_rows(tmp_path):
    rows = [[about("Dachs", number), 1] for number in range(10)]
    rows += [[about("Fuchs", number), 5] for number in range(30)]
    rows += [[about("Igel", 0), 3], [about("Igel", 1), ""], [about("Igel", 2), 7]]
    with (tmp_path / "labels.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["Beschreibung", "Bewertung"], *rows])

    done = neutrality("train", "labels.csv", "--out", "own.npz", "--predictions", "p.jsonl")

    assert done.returncode == 1
    assert "labels.csv, line 44" in done.stderr
    assert "40 texts, 10 slanted" in done.stdout
    own = BuiltinRater(tmp_path / "own.npz")
    assert [own.rate_text(about(animal, 99)).overall for animal in ("Dachs", "Fuchs")] == [2, 4]
    assert own.name != BuiltinRater().name
    predictions = lines((tmp_path / "p.jsonl").read_text())
    assert [row["gold"] for row in predictions] == ["slanted"] * 10 + ["neutral"] * 30
    assert all(
        row["gold"] == row["logistic"] == row["naive-bayes"] == row["svm"] for row in predictions
    )


def test_a_file_without_labels_names_its_columns(tmp_path):
    write_rows(tmp_path / "rows.jsonl", [{"text": about("Dachs", 1), "note": 1}])
    done = neutrality("train", "rows.jsonl")
    assert done.returncode == 1
    assert "--label. Its columns are: text, note." in done.stderr
