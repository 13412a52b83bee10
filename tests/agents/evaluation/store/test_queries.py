import pytest

from agents.evaluation.store import queries
from agents.evaluation.store.connection import reading
from tests.support.evaluation import Log, batch_of, deletion, editorial, score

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
async def db(settings, store):
    log = Log()
    for at, event in enumerate(EVENTS):
        await store.write(batch_of([log.record(event, at)]))
    with reading(settings.data_dir) as db:
        yield db


def ids(entries):
    return [entry.id for entry in entries]


async def test_the_queue_is_worst_first_with_a_filter_and_pages(db):
    assert ids(queries.queue(db, "low")) == ["zero", "nearly-one", "two"]
    assert ids(queries.queue(db, "low", offset=1, limit=1)) == ["nearly-one"]
    assert ids(queries.queue(db, "low", "Politik")) == ["zero", "two"]
    assert ids(queries.queue(db, "unrated")) == ["refused", "thin"]
    assert (queries.queue_length(db, "low"), queries.queue_length(db, "low", "Kunst")) == (3, 1)


async def test_special_cases_come_by_their_gap(db):
    assert queries.special_cases(db) == [
        ("reviewed", "Titel reviewed", "", "scored", 1, 1.0, 5, "closed"),
        ("off", "Titel off", "", "scored", 5, 5.0, 3, None),
    ]


async def test_scores_and_pairs_leave_out_what_is_deleted(db):
    assert queries.score_of(db, "two").texts["description"].text == "Ein Text."
    assert [queries.score_of(db, id) for id in ("gone", "never-scored", "'")] == [None] * 3
    assert {each.id: gold for each, gold in queries.pairs(db)} == {"reviewed": 5, "off": 3}
    assert len(list(queries.scores(db))) == 7
    assert [each.score for each in queries.item(db, "off").standing.editorial_scores] == [3]
