import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from agents.evaluation.facts import Batch
from structlog.testing import capture_logs

from agents.evaluation.agreement.summary import summarise
from agents.evaluation.store import queries, totals
from agents.evaluation.store.connection import FORMAT, reading, store_path
from agents.evaluation.store.writer import open_writer
from schemas.errors import UserError
from streams.topics import Topic
from tests.support.evaluation import Log, batch_of, deletion, editorial, score
from tests.support.kafka import eventually

FROZEN = Path(__file__).parents[3] / "fixtures" / "format-1" / "store.sql"


def stored_ids(settings):
    with reading(settings.data_dir) as db:
        return {each.id for each in queries.scores(db)}


async def test_a_full_disk_is_waited_out_and_nothing_is_half_stored(settings, store):
    def limit(pages):
        return store._call(lambda db: db.execute(f"PRAGMA max_page_count = {pages}").fetchall())

    log = Log()
    await limit(1)
    with capture_logs() as logs:
        batch = batch_of(log.record(score(str(n), 1), n) for n in range(3000))
        writing = asyncio.create_task(store.write(batch))
        await eventually(lambda: any("disk is full" in each["reason"] for each in logs))
    assert (stored_ids(settings), await store.offsets()) == (set(), {})
    await limit(10**6)
    await writing
    assert (len(stored_ids(settings)), await store.offsets()) == (3000, {(Topic.SCORES, 0): 3000})


async def test_a_deletion_leaves_no_text_in_the_file(settings):
    log = Log()
    first = batch_of([log.record(score("a", 1, title="Geheim", text="Vertraulich"), 1)])
    (details,) = first.details.values()
    for batch, kept in ((first, True), (batch_of([log.record(deletion("a", 2), 2)]), False)):
        async with open_writer(settings, "cluster") as store:
            assert await store.write(batch) == kept  # nor is its alert raised
        on_disk = b"".join(file.read_bytes() for file in settings.data_dir.iterdir())
        assert (b"Geheim" in on_disk, details.event in on_disk) == (kept, kept)


async def test_a_backup_that_is_moved_over_the_open_store_stays_whole(settings, tmp_path):
    log, path = Log(), store_path(settings.data_dir)
    async with open_writer(settings, "cluster") as store:
        await store.write(batch_of([log.record(score("early", 4), 1)]))
        with closing(sqlite3.connect(path)) as db:
            db.execute("VACUUM INTO ?", [str(tmp_path / "backup")])
        await store.write(batch_of(log.record(score(str(n), 4), 2) for n in range(100)))
        (tmp_path / "backup").replace(path)
        assert store.is_replaced()
    async with open_writer(settings, "cluster") as store:
        assert (stored_ids(settings), await store.offsets()) == ({"early"}, {(Topic.SCORES, 0): 1})


async def test_odd_ids_and_names_stay_as_they_are(settings, store):
    log, ids, odd = Log(), ["007", "7", "1e3", "ä'\"😀\\"], "a\x00😀"
    for id in ids:
        for event in (score(id, 1, disciplines=[odd]), editorial(id, 4, editor=odd)):
            await store.write(batch_of([log.record(event, 1)]))
    with reading(settings.data_dir) as db:
        assert [queries.item(db, id).standing.editorial.editor for id in ids] == [odd] * 4
        assert summarise(db, settings)["all"].disciplines[odd].pairs == 4


async def test_the_store_of_another_cluster_is_set_aside(settings):
    async with open_writer(settings, "one") as store:
        await store.write(batch_of([Log().record(score("a", 4), 1)]))
    async with open_writer(settings, "another") as store:
        assert (stored_ids(settings), await store.offsets()) == (set(), {})
    (aside,) = settings.data_dir.glob("store-until-*.sqlite")
    with closing(sqlite3.connect(aside)) as db:
        assert queries.score_of(db, "a").level == 4


async def test_a_window_that_is_added_later_counts_what_is_there(settings):
    log, now = Log(), 10**12
    events = [(score("a", 4), now), (editorial("a", 5), now), (score("b", 4), now - 7_200_000)]
    async with open_writer(settings, "cluster") as store:
        await store.write(batch_of(log.record(*each) for each in events), now)
    hourly = settings.model_copy(update={"windows": ("1h", "all")})
    async with open_writer(hourly, "cluster") as store:
        await store.write(Batch(), now)
    with reading(settings.data_dir) as db:
        assert [each.levels[4] for each in summarise(db, hourly, now).values()] == [1, 2]
        assert db.execute("SELECT count(DISTINCT span) FROM tallies").fetchone() == (2,)


async def test_a_missing_newer_or_damaged_store_is_refused_in_one_sentence(settings):
    async def refused(cause):
        with pytest.raises(UserError, match=cause):
            stored_ids(settings)
        with pytest.raises(UserError, match=cause):
            async with open_writer(settings, "cluster"):
                pass

    with pytest.raises(UserError, match="There is no store"):
        stored_ids(settings)
    settings.data_dir.mkdir()
    with closing(sqlite3.connect(store_path(settings.data_dir))) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    await refused("from a newer release")
    store_path(settings.data_dir).write_text("not a database" * 100)
    await refused("is damaged")


async def test_a_store_of_format_1_opens_and_takes_more(settings):
    settings.data_dir.mkdir()
    with closing(sqlite3.connect(store_path(settings.data_dir))) as db:
        db.executescript(FROZEN.read_text("utf-8"))
    async with open_writer(settings, "cluster") as store:
        assert (await store.offsets())[Topic.SCORES, 0] == 5
        assert len(await store.still_due(await store.due(10))) == 1
        await store.write(batch_of([Log().record(editorial("raised", 3), 2 * 10**12)]))
    with reading(settings.data_dir) as db:
        summary = summarise(db, settings)["all"]
        assert (summary.texts["verdict"].pairs, summary.audit.pairs) == (2, 1)
        assert summary.texts["verdict"].metrics["mae"].value == 1.5
        assert summary.shadows["model-b", "default@1"].difference["mae"].value == -1
        assert [entry.id for entry in queries.queue(db, "low")] == ["due"]
        assert queries.score_of(db, "pair").texts["description"].text == "Größen schätzen."
        assert totals.read(db).alerts["low_level"] == 1
