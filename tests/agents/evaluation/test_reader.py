import pytest

from agents.evaluation import reader
from agents.evaluation.store.connection import reading
from tests.support.evaluation import Log, batch_of, deletion, editorial, rated, score, scored

EVENTS = [
    score("two", 2, disciplines=["Politik", "Kunst"]),
    score("nearly-one", 2, value=1.1),
    score("zero", 0, disciplines=["Politik"]),
    score("reviewed", 1),
    editorial("reviewed", 5),
    score("off", 5),
    editorial("off", 3),
    score("thin", None, status="insufficient_evidence"),
    score("refused", None, status="refused"),
    score("gone", 0),
    editorial("gone", 5),
    deletion("gone", 2),
    editorial("never-scored", 4),
]


@pytest.fixture
async def db(settings, intake):
    log = Log()
    for at, event in enumerate(EVENTS):
        await intake.write(batch_of([log.record(event, at)]))
    with reading(settings.data_dir) as db:
        yield db


def ids(entries):
    return [entry.id for entry in entries]


async def test_the_queue_is_worst_first_with_a_filter_and_pages(db):
    entries = reader.queue.entries
    assert ids(entries(db, "low")) == ["zero", "nearly-one", "two"]
    assert ids(entries(db, "low", offset=1, limit=1)) == ["nearly-one"]
    assert ids(entries(db, "low", "Politik")) == ["zero", "two"]
    assert ids(entries(db, "unrated")) == ["refused", "thin"]
    assert reader.queue.lengths(db) == {"low": 3, "unrated": 2}
    assert reader.queue.lengths(db, "Kunst") == {"low": 1}


@pytest.mark.parametrize("most_sorted", [0, 100])
async def test_a_search_is_the_same_with_many_matches_as_with_few(db, monkeypatch, most_sorted):
    monkeypatch.setattr(reader.queue, "_MOST_SORTED", most_sorted)
    assert ids(reader.queue.entries(db, "low", search="TITEL")) == ["zero", "nearly-one", "two"]
    assert ids(reader.queue.entries(db, "low", "Politik", 1, 1, "tit")) == ["two"]
    assert ids(reader.queue.entries(db, "low", search="itel early")) == ["nearly-one"]


async def test_special_cases_come_by_their_gap(db):
    assert reader.special_cases(db) == [
        ("reviewed", "Titel reviewed", "", 1, 5),
        ("off", "Titel off", "", 5, 3),
    ]


async def test_scores_and_pairs_leave_out_what_is_deleted(db):
    assert reader.score_of(db, "two").texts["description"].text == "Ein Text."
    assert [reader.score_of(db, id) for id in ("gone", "never-scored", "'")] == [None] * 3
    assert {each.id: gold for each, gold in reader.pairs(db)} == {"reviewed": 5, "off": 3}
    assert len(list(reader.all_scores(db))) == 7
    assert [each.given.score for each in reader.item(db, "off").verdict.reviews] == [3]


async def test_a_score_keeps_its_findings_when_another_try_fails(evaluation):
    finding = {"text": "full_text", "reason": "Einseitig.", "quote": "Schief"}
    slanted = rated("Schief.", 1, findings=[finding])
    await evaluation.take(scored("a", 10, rated("Alt.", 4), slanted, findings=[finding]))
    for stamp in (20, 30):
        failed = scored("a", stamp, rated("Neu.", 5), rated("Schief.", "failed"), rater="broken")
        await evaluation.take(failed)
    shown = evaluation.ask(reader.score_of, "a")
    assert (shown.level, shown.rater, shown.complete) == (1, "model-a", True)
    assert (shown.findings[0].quote, shown.texts["description"].text) == ("Schief", "Neu.")
    assert [len(alert.findings) for alert in evaluation.alerts] == [1, 1]
