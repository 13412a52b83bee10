import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.support.command import neutrality
from tests.support.model_server import ModelServer

TEXT = "Die Klasse untersucht, wie Pflanzen aus Licht, Wasser und Luft ihren Zucker bilden."
MANUAL = Path(__file__).parents[3] / "docs" / "validation.md"


def item(number, score=4, discipline="Biologie", **fields):
    texts = {"description": f"{TEXT} {number}", "full_text": f"{TEXT} Teil {number}"}
    return (
        {"id": f"o{number}", "editorial_score": score, "disciplines": [discipline]} | texts | fields
    )


def lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def sample(rows, *options):
    run = neutrality("sample", "-", *options, stdin=lines(rows))
    return [json.loads(line) for line in run.stdout.splitlines()], run


def test_the_filter_says_what_it_left_out():
    kept = [item(1, score=0), item(2, description="x" * 60, own="column")]
    unfit = [item(3, score=None), item(4, full_text=""), item(5, description="x" * 59)]
    drawn, run = sample([item(1), *kept, *unfit])
    assert sorted(drawn, key=lambda row: row["id"]) == [row | {"weight": 1} for row in kept]
    for cause in ("1 without a score", "1 without a full_text", "1 with a description under 60"):
        assert cause in run.stderr
    assert sample(unfit)[1].returncode == 1


def test_the_draw_is_even_and_depends_on_the_seed_alone():
    strata = [(5, "Kunst")] * 60 + [(5, "Sport")] * 20 + [(4, "Kunst")] * 20 + [(1, "Kunst")] * 2
    rows = [item(number, *stratum) for number, stratum in enumerate(strata)]
    drawn, _ = sample(rows, "--size", 20)
    counts = Counter((row["editorial_score"], *row["disciplines"]) for row in drawn)
    assert counts == {(5, "Kunst"): 6, (5, "Sport"): 6, (4, "Kunst"): 6, (1, "Kunst"): 2}
    assert drawn == sample(rows[::-1], "--size", 20)[0]
    assert drawn != sample(rows, "--size", 20, "--seed", 1)[0]


def test_a_weight_is_the_number_of_objects_that_a_row_stands_for():
    strata = [(5, "Kunst")] * 60 + [(5, "Sport")] * 20 + [(1, "Kunst")] * 2
    rows = [item(number, *stratum) for number, stratum in enumerate(strata)]

    def weights(*options):
        drawn, _ = sample(rows, *options)
        return Counter((row["editorial_score"], row["weight"]) for row in drawn)

    assert weights("--size", 10) == {(5, 15): 4, (5, 5): 4, (1, 1): 2}
    at_random = weights("--size", 41, "--random")
    assert ({weight for _, weight in at_random}, at_random.total()) == ({2}, 41)


def test_a_sample_with_fewer_rows_than_strata_says_what_it_cannot_stand_for():
    rows = [item(number, 4 + number % 2, f"Fach {number}") for number in range(20)]
    [drawn], run = sample(rows, "--size", 1)
    assert drawn["weight"] == 10
    assert "10 with a score that so small a sample misses" in run.stderr


@pytest.mark.parametrize(("size", "scores"), [(2, {0, 1}), (4, {0, 1, 4, 5}), (10, {0, 1, 4, 5})])
def test_a_small_sample_has_every_score_that_fits_and_the_rarest_first(size, scores):
    strata = [(0, "Kunst"), *[(1, "Kunst")] * 2, *((4 + n % 2, f"Fach {n}") for n in range(100))]
    rows = [item(number, *stratum) for number, stratum in enumerate(strata)]
    drawn, _ = sample(rows, "--size", size)
    assert len({row["id"] for row in drawn}) == size
    assert {row["editorial_score"] for row in drawn} == scores
    covered = sum(score in scores for score, _ in strata)
    assert sum(row["weight"] for row in drawn) == pytest.approx(covered)


def test_the_manuals_recipe_repeats_the_study():
    study, comparing = (
        re.search(rf"## {heading}.*?```sh\n(.*?)```", MANUAL.read_text(), re.S)[1]
        for heading in ("Repeating the study", "Comparing two runs")
    )
    recipe = f"{study}cp rated.jsonl other.jsonl\n{comparing}"
    # The test server gives level 4, or the level of a marker.
    slanted = item(9, score=5, full_text=f"{TEXT} #L2")
    Path("export.jsonl").write_text(lines([*map(item, range(3)), slanted, item(10, score=None)]))
    with ModelServer() as server:
        run = subprocess.run(
            ["sh", "-ec", f'neutrality() {{ "{sys.executable}" -m neutrality "$@"; }}\n{recipe}'],
            env=os.environ | {"OPENAI_BASE_URL": server.url, "NEUTRALITY_MODEL": "test"},
            capture_output=True,
            text=True,
        )
    assert run.returncode == 0, run.stderr
    assert re.findall(r"\n  mae +(\S+) ", run.stdout)[:2] == ["0.250", "0.750"]
    assert re.findall(r"Flipped: (\d+)", run.stdout) == ["0", "1"]
    assert "weighted by the column “weight”: 4 rows" in run.stdout
    assert "texts.full_text.level: 1 von 4 Paaren" in Path("study.html").read_text()


def test_a_bad_score_is_a_bad_row():
    drawn, run = sample([item(1), item(2, score=7)])
    assert ([row["id"] for row in drawn], run.returncode) == (["o1"], 1)
    assert "line 2: editorial_score: '7' is not a score from 0 to 5\n" in run.stderr


@pytest.mark.parametrize("out", [None, "rated.csv"])
def test_rate_passes_a_samples_weights_on(tmp_path, out):
    text = "Das Arbeitsblatt übt das Rechnen mit Brüchen und enthält alle Lösungen."
    row = json.dumps({"id": "a", "description": text, "editorial_score": 4, "weight": 12.5})
    rated = neutrality("rate", "-", *(["--out", out] if out else []), stdin=row)
    judging = "--gold", "editorial_score", "--predicted", "level", "--json"
    found = neutrality("evaluate", out or "-", *judging, stdin=rated.stdout)
    assert json.loads(found.stdout)["weight"] == "weight"
