"""`export` and `rate --out`."""

import json
import subprocess
import time
from pathlib import Path
from typing import get_args

import pytest

from neutrality.cli.export import Origin, Queue
from neutrality.files.events import read_events
from neutrality.files.problems import Problems
from neutrality.files.verdicts.columns import COLUMNS
from schemas import incoming, verdicts
from schemas.errors import UserError
from tests.neutrality.files.verdicts.helpers import NAMES, export, exported, rows_in
from tests.support.command import COMMAND, neutrality
from tests.support.copies import words
from tests.support.evaluation import deletion, editorial, score
from tests.support.model_server import ModelServer
from tests.support.saved_files import as_jsonl

TEXT = "Das Arbeitsblatt erklärt die Photosynthese und enthält drei Aufgaben mit Lösungen."
FINDING = {"text": "description", "reason": "Wertet ab.", "quote": "wort1"}


@pytest.fixture
async def catalogue(evaluation):
    about = {"publisher": "Verlag Süd", "url": "https://example.org/a", "findings": [FINDING]}
    await evaluation.take(
        score("decided", 1, text=words(0, 30), disciplines=["Politik", "Ethik"], **about),
        score("copy", 1, text=words(0, 30), title="Titel decided"),
        score("low", 2, text=words(100, 130), disciplines=["Ethik"]),
        score("unread", 4, text=words(200, 230), fetch="not_found"),
        score("failed", None, text=words(300, 330), status="failed"),
        score("audited", 5, text=words(400, 430)),
        score("gone", 4),
        deletion("gone", 2),
        editorial("decided", 0, origin="review", comment="Werbung"),
        editorial("audited", 4, origin="audit"),
        editorial("unknown", 4),
    )
    return evaluation


def test_a_row_says_what_an_editor_wants_to_know(catalogue):
    rows = exported(catalogue)
    assert sorted(rows) == ["audited", "copy", "decided", "failed", "low", "unread"]
    assert all(list(row) == list(COLUMNS) for row in rows.values())
    assert {name: value for name, value in rows["decided"].items() if value is not None} == {
        "id": "decided",
        "title": "Titel decided",
        "publisher": "Verlag Süd",
        "url": "https://example.org/a",
        "level": 1,
        "caption": "nicht neutral",
        "complete": True,
        "reason": "Wertet ab. („wort1“)",
        "alert": "closed",
        "decision": 0,
        "comment": "Werbung",
        "decided_on": "decided",
        "decided_at": "1970-01-01T00:00:01Z",
        "disciplines": ["Politik", "Ethik"],
        "status": "scored",
        "unread": [],
        "value": 1,
        "description_level": 1,
        "rater": "model-a",
        "rule": "default@1",
        "scored_at": "1970-01-01T00:00:01Z",
        "editorial_score": 0,
        "origin": "review",
        "rated_at": "1970-01-01T00:00:01Z",
    }
    copy, unread = rows["copy"], rows["unread"]
    assert (copy["decision"], copy["decided_on"], copy["editorial_score"]) == (0, "decided", None)
    assert (unread["complete"], unread["reason"]) == (False, "Die verlinkte Seite gibt es nicht.")


@pytest.mark.parametrize(
    ("flags", "ids"),
    [
        (["--queue=low", "--queue=unrated"], {"low", "failed"}),
        (["--max-level=1"], {"decided", "copy"}),
        (["--discipline=ethik", "--reviewed"], {"decided"}),
        (["--publisher=verlag  SÜD"], {"decided"}),
        (["--origin=audit", "--since=01.01.1970"], {"audited"}),
        (["--since=1970-01-02"], set()),
    ],
)
def test_filters(catalogue, flags, ids):
    done = neutrality("export", "--out=out.jsonl", *flags)
    assert {json.loads(line)["id"] for line in Path("out.jsonl").read_text().splitlines()} == ids
    assert done.stderr.endswith(f"The filters left out {6 - len(ids)} of 6.\n")


def test_the_filters_offer_every_list_and_origin():
    assert set(Queue) == set(get_args(verdicts.QueueName))
    assert set(Origin) == set(get_args(incoming.Origin))


def test_the_language_is_the_setting_s(catalogue):
    neutrality("export", "--out=out.csv", "--queue=incomplete", NEUTRALITY_LANGUAGE="en")
    [row] = rows_in("out.csv")
    assert (row["caption"], row["reason"]) == ("neutral wording", "The linked page does not exist.")


def test_an_empty_or_missing_store_replaces_no_file(evaluation, saved):
    saved("old", "out.csv")
    assert "no verdicts yet" in neutrality("export", "--out=out.csv").stderr
    assert "no store at" in neutrality("export", "--out=out.csv", "--store=nowhere").stderr
    assert Path("out.csv").read_text() == "old"


@pytest.mark.parametrize("kind", [None, "objects", "scores"])
def test_an_export_is_never_published(catalogue, kind):
    for path in (catalogue.settings.data_dir, *(export(catalogue, each) for each in NAMES)):
        with pytest.raises(UserError, match="holds verdicts"):
            next(read_events(path, Problems(), kind))


@pytest.mark.parametrize("name", NAMES)
def test_rate_writes_the_same_rows(saved, name):
    rows = [
        {"id": "a", "title": "=1+1", "description": f"{TEXT} #L1", "Klasse": "-7"},
        {"id": "b", "description": f"{TEXT} #L4", "editorial_score": 5, "Klasse": None},
        {"description": TEXT},
    ]
    with ModelServer() as server:
        model = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "test"}
        done = neutrality("rate", saved(as_jsonl(rows)), "--keep=Klasse", "--out", name, **model)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"Wrote 2 rows to {name}." in done.stderr

    low, decided = rows_in(name)
    assert list(low) == [*COLUMNS, "klasse"]
    assert (low["title"], low["queue"], low["alert"], low["klasse"]) == (
        "=1+1",
        "low",
        "open",
        "-7",
    )
    assert low["reason"]
    assert [int(decided[each]) for each in ("level", "decision", "editorial_score")] == [4, 5, 5]
    assert (decided["origin"], decided["rated_at"], decided["scored_at"]) == ("object", None, None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out.csv"], "would overwrite"),
        (["missing.csv"], "Cannot read"),
        (["bad.jsonl"], "No row was rated"),
        (["bad.jsonl", "--keep=reason"], "has a field of that name"),
    ],
)
def test_a_failed_rate_leaves_the_old_file(saved, arguments, message):
    saved(old := f"id;description\na;{TEXT}", "out.csv")
    saved('{"title": "no id"}', "bad.jsonl")
    assert message in neutrality("rate", *arguments, "--out=out.csv").stderr
    assert Path("out.csv").read_text() == old


def test_a_stopped_rate_leaves_only_the_old_file():
    (folder := Path("exports")).mkdir()
    (out := folder / "out.xlsx").write_text("old")
    with subprocess.Popen([*COMMAND, "rate", "-", "--out", out], stdin=subprocess.PIPE) as rate:
        rate.stdin.write(b'{"id": "a", "description": "Text"}\n')
        rate.stdin.flush()
        while len(list(folder.iterdir())) < 2 and rate.poll() is None:
            time.sleep(0.05)
        rate.terminate()
        assert rate.wait() == 1
    assert [each.read_text() for each in folder.iterdir()] == ["old"]
