"""`evaluate` gives the service's own figures, from the store and from every kind of export."""

import json
import random
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

import pytest

from agents.evaluation import reader
from neutrality.files.problems import Problems
from neutrality.files.rows import read_rows
from schemas.errors import UserError
from tests.neutrality.files.verdicts.helpers import (
    NAMES,
    export,
    exported,
    needs_libreoffice,
    rows_in,
    saved_by_libreoffice,
)
from tests.support.command import neutrality
from tests.support.copies import words
from tests.support.evaluation import deletion, editorial, rated, score, scored

DISCIPLINES = ("Arbeit, Ernährung", "Physik", "-Politik", "=Kunst")


async def live_through(evaluation, seed):
    """New texts and titles, new ratings, copies, corrections, audits and deletions, at random."""
    rng, events, known = random.Random(seed), [], {}
    for step in range(400):
        id, at = f"o{rng.randrange(70)}", 1000 + step
        (action,) = rng.choices(["text", "title", "rerate", "score", "delete"], [5, 2, 2, 7, 0.3])
        if action == "text" or id not in known:
            start = 100 * rng.randrange(60)
            known[id] = {"stamp": at, "title": "Titel", "text": words(start, start + 30)}
        elif action == "title":
            known[id] |= {"stamp": at, "title": f"Titel {step}"}
        elif action == "score":
            origin = rng.choice(["direct", "review", "audit"])
            events.append(editorial(id, rng.randrange(6), origin=origin))
            continue
        elif action == "delete":
            events.append(deletion(id, at, stamp=[at, 0, at, 0, 0]))
            del known[id]
            continue
        stamp, title, text = known[id].values()
        description = rated(text, rng.choice([*range(6), "failed"]))
        if "level" in description:
            description["value"] += rng.random() / 3
        more = {"disciplines": rng.sample(DISCIPLINES, 2), "rater": f"model-{rng.randrange(2)}"}
        value = description.get("value")
        events.append(scored(id, stamp, description, title=title, value=value, **more))
    await evaluation.take(*events)
    return evaluation.ask(reader.summarise, evaluation.settings)[reader.ALL_TIME]


def pairs_in(path, gold="editorial_score", predicted="level", by=None):
    """The count of each pair: of all rows under None, and of each group."""
    found = defaultdict(Counter)
    with Problems() as problems:
        for row in read_rows(path, problems, [gold, predicted]):
            pair, groups = (row.number(gold), row.number(predicted)), row.get(by) if by else []
            if None not in pair:
                for group in (None, *(groups if isinstance(groups, list) else [groups])):
                    found[group][pair] += 1
    return found


def pairs_of(agreement):
    rows = enumerate(agreement.matrix)
    return Counter({(gold, level): n for gold, row in rows for level, n in enumerate(row) if n})


def assert_same_pairs(path, service):
    assert pairs_in(path, by="disciplines") == {None: pairs_of(service.texts["verdict"])} | {
        name: pairs_of(each) for name, each in service.disciplines.items()
    }
    by_rater = pairs_in(path, by="rater")
    # The service also keeps a rater's pair after another has rated the text again.
    of_raters = {rater: pairs_of(each) for (rater, _), each in service.raters.items()}
    assert sum((by_rater[rater] for rater in of_raters), Counter()) == by_rater[None]
    assert all(by_rater[rater] <= pairs for rater, pairs in of_raters.items())
    described = pairs_in(path, predicted="description_level")[None]
    assert described == pairs_of(service.texts["description"])
    assert pairs_in(path, "audit_score", "audit_level")[None] == pairs_of(service.audit)


def figures(path, *predicted):
    methods = [f"--predicted={each}" for each in predicted]
    done = neutrality("evaluate", path, "--gold=editorial_score", *methods, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["results"]


@pytest.mark.parametrize("seed", range(5))
async def test_the_store_and_its_exports_have_the_service_s_pairs(evaluation, seed):
    service = await live_through(evaluation, seed)
    rows = exported(evaluation).values()
    assert service.texts["verdict"].pairs > 30
    assert any(row["earlier_pair"] and row["earlier_pair"]["level"] != row["level"] for row in rows)
    assert any(row["decided_on"] not in (None, row["id"]) for row in rows)

    folder = evaluation.settings.data_dir
    for path in (folder, folder / "store.sqlite", *(export(evaluation, each) for each in NAMES)):
        assert_same_pairs(path, service)


async def test_evaluate_prints_the_service_s_figures(evaluation):
    service = (await live_through(evaluation, 0)).texts["verdict"]
    [result] = figures(evaluation.settings.data_dir, "level")
    assert result["n"] == service.pairs
    for name in reader.MAIN_METRICS:
        assert result["metrics"][name]["value"] == pytest.approx(service.metrics[name].value)


@needs_libreoffice
@pytest.mark.parametrize("name", ["out.xlsx", "out.csv"])
@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
async def test_a_file_saved_by_libreoffice_gives_the_same_figures(evaluation, name, suffix):
    service = await live_through(evaluation, 0)
    saved = saved_by_libreoffice(export(evaluation, name), suffix)
    assert_same_pairs(saved, service)
    store = evaluation.settings.data_dir
    assert figures(saved, "level", "value") == figures(store, "level", "value")


async def test_a_score_of_an_earlier_text_does_not_stand_beside_the_present_level(evaluation):
    await evaluation.take(scored("a", 1000, rated("Alt.", 4)), editorial("a", 5, origin="review"))
    await evaluation.take(scored("a", 1002, rated("Neu.", 0)))
    row = exported(evaluation)["a"]
    assert (row["level"], row["alert"]) == (0, "open")
    assert (row["decision"], row["editorial_score"]) == (None, None)

    [pair] = rows_in("out.jsonl", "editorial_score")
    assert (pair["editorial_score"], pair["level"], pair["origin"]) == (5, 4, "review")

    Path("out.jsonl").write_text(json.dumps(row | {"editorial_score": 1}))
    [pair] = rows_in("out.jsonl", "editorial_score")
    assert (pair["editorial_score"], pair["level"]) == (1, 0)


def test_a_damaged_earlier_pair_is_a_problem(saved, capsys):
    with pytest.raises(UserError, match="1 problem"):
        rows_in(saved("id;level;editorial_score;earlier_pair\na;4;;{5"), "editorial_score")
    assert "line 2: earlier_pair" in capsys.readouterr().err


async def test_a_backup_is_read_under_any_name(evaluation):
    await evaluation.take(score("a", 4))
    with closing(sqlite3.connect(evaluation.settings.data_dir / "store.sqlite")) as db:
        db.execute("VACUUM INTO 'backup'")
    assert rows_in("backup") == list(exported(evaluation).values())


@pytest.mark.parametrize(
    ("version", "message"),
    [(0, "no store at .*other.db"), (2, "Cannot read the store at other.db"), (9, "other.db is")],
)
def test_another_database_is_named_as_such(version, message):
    with closing(sqlite3.connect("other.db")) as db:
        db.executescript(f"CREATE TABLE t (a); PRAGMA user_version = {version}")
    with pytest.raises(UserError, match=message):
        rows_in("other.db")
