import pytest

from agents.evaluation import reader
from agents.evaluation.store import verdicts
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


async def test_a_kept_level_gives_way_to_a_whole_rating_that_is_read_late(evaluation):
    tries = [rated("Ein Text.", 1), rated("Ein Text.", 4), rated("Ein Text.", 4, chars_read=3)]
    first, second, third = (Log().record(scored("a", 10, each), n) for n, each in enumerate(tries))
    for record in (first, third, second):
        await evaluation.intake.write(batch_of([record]))
    assert evaluation.verdict("a").level == evaluation.ask(reader.score_of, "a").level == 4


async def test_a_store_that_catches_up_reports_a_verdict_that_has_changed_back(evaluation):
    log = Log()
    await evaluation.intake.write(batch_of([log.record(score("a", 1), 1)]))
    _, cursor = evaluation.ask(reader.changed_verdicts, 0, 10)
    missed = [log.record(score("a", 4, 2, "Neu."), 2), log.record(score("a", 1, 3), 3)]
    await evaluation.intake.write(batch_of(missed), caught_up=False)
    assert [each.level for each in evaluation.ask(reader.changed_verdicts, cursor, 10)[0]] == [1]


async def test_a_retry_that_was_sent_is_not_due_again(evaluation):
    await evaluation.take(score("a", None, status="failed"))
    [key] = await evaluation.store.run(verdicts.due_for_retry, 10**6, 10)
    await evaluation.store.run(verdicts.mark_retried, [key], 10**6)
    await evaluation.take(editorial("a", 4))
    assert await evaluation.store.run(verdicts.due_for_retry, 10**6, 10) == []


@pytest.mark.parametrize("versions", [10, 200])
async def test_pruning_lets_no_old_score_cover_a_newer_text(evaluation, versions):
    await evaluation.take(scored("a", 10, rated("Gut.", 4), fetch="timeout"))
    await evaluation.take(*(scored("a", 20 + n, rated("Schief.", 1)) for n in range(versions)))
    await evaluation.take(editorial("a", 4, rated_at=15))
    assert evaluation.queue() == ["a"]
    await evaluation.take(*(scored("a", 500 + n, rated("Neu.", 4)) for n in range(versions)))
    assert evaluation.verdict("a").alert == "closed"
