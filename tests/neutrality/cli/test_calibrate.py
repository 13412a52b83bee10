import json

from agents.evaluation.intake import open_intake
from neutrality.settings import Settings
from tests.support.answers import answers, lines, write_rows
from tests.support.command import neutrality
from tests.support.evaluation import Log, batch_of, editorial, score


def rows(count, rating, overall, level, **fields):
    row = {"answers": answers(rating), "overall": overall, "editorial_score": level, **fields}
    return [row | {"id": f"{level}-{at}"} for at in range(count)]


def test_a_rule_that_beats_both_is_reported_and_can_be_used(tmp_path):
    labelled = [
        *rows(30, 4, 4, 5, publisher="Verein"),
        *rows(40, 4, 4, 4, publisher="Verlag"),
        *rows(10, 2, 2, 2),
        *rows(3, 4, 4, None),
        *rows(2, 4, 4, 0, rater="older"),
    ]
    file = write_rows(tmp_path / "rows.jsonl", labelled)
    report = json.loads(neutrality("calibrate", file, "--json", "--out", "rule.json").stdout)

    maes = {name: metrics["mae"]["value"] for name, metrics in report["methods"].items()}
    assert maes == {"calibrated": 0, "default": 30 / 80, "constant": 50 / 80}
    recalls = [metrics["alert_recall"]["value"] for metrics in report["methods"].values()]
    assert recalls == [1, 1, 0]
    assert report["beats_both"]
    assert report["left_out"] == {"no editorial score": 3, "rated by 'older'": 2}
    scored = lines(neutrality("score", file, "--rule", "rule.json").stdout)[:80]
    assert all(row["level"] == row["editorial_score"] for row in scored)
    assert scored[0]["rule"].startswith("calibrated@1+")


async def test_from_the_store_it_says_plainly_when_guessing_is_as_good():
    log = Log()
    texts = {"description": {"status": "scored", "overall": 4, "text": "Ein Text."}}
    events = [score(str(at), 4, texts=texts) for at in range(25)]
    events += [editorial(str(at), 5) for at in range(25)]
    async with open_intake(Settings(), "cluster") as store:
        await store.write(batch_of(log.record(event, at=1000) for event in events))

    done = neutrality("calibrate")

    assert done.returncode == 0
    assert "25 objects" in done.stdout
    assert "does not beat the constant guess" in done.stdout
    assert "alert recall is unknown" in done.stdout


def test_too_few_pairs_are_refused(tmp_path):
    done = neutrality("calibrate", write_rows(tmp_path / "rows.jsonl", rows(5, 4, 4, 5)))
    assert done.returncode == 1
    assert (
        "needs 20 objects with both a level and an editorial score, and there are 5" in done.stderr
    )


def test_a_score_that_rate_left_out_is_reported():
    rated = neutrality("rate", "-", stdin="id,description,score\na,Ein Text,7")
    done = neutrality("calibrate", "-", stdin=rated.stdout)
    assert "line 1: editorial_score: '7' is not a score from 0 to 5" in done.stderr
