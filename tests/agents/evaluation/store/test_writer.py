import asyncio
import sqlite3
from contextlib import closing

import pytest
from structlog.testing import capture_logs

from agents.evaluation import reader
from agents.evaluation.agreement.summary import summarise
from agents.evaluation.batch import Batch
from agents.evaluation.intake import open_intake
from agents.evaluation.store import cursors
from agents.evaluation.store.connection import FORMAT, reading, store_path
from schemas.errors import UserError
from streams.topics import Topic
from tests.support.evaluation import Log, batch_of, deletion, editorial, score
from tests.support.kafka import eventually


def stored_ids(settings):
    with reading(settings.data_dir) as db:
        return {each.id for each in reader.all_scores(db)}


async def test_a_full_disk_is_waited_out_and_nothing_is_half_stored(settings, intake):
    def limit(pages):
        return intake.store.run(
            lambda db: db.execute(f"PRAGMA max_page_count = {pages}").fetchall()
        )

    log = Log()
    await limit(1)
    with capture_logs() as logs:
        batch = batch_of(log.record(score(str(n), 1), n) for n in range(3000))
        writing = asyncio.create_task(intake.write(batch))
        await eventually(lambda: any("disk is full" in each["reason"] for each in logs))
    assert (stored_ids(settings), await intake.store.run(cursors.offsets)) == (set(), {})
    await limit(10**6)
    await writing
    assert (len(stored_ids(settings)), await intake.store.run(cursors.offsets)) == (
        3000,
        {(Topic.SCORES, 0): 3000},
    )


async def test_a_deletion_leaves_no_text_in_the_file(settings):
    log = Log()
    first = batch_of([log.record(score("a", 1, title="Geheim", text="Vertraulich"), 1)])
    (details,) = first.details["a"].values()
    for batch, kept in ((first, True), (batch_of([log.record(deletion("a", 2), 2)]), False)):
        async with open_intake(settings, "cluster") as intake:
            assert await intake.write(batch) == kept  # nor is its alert raised
        on_disk = b"".join(file.read_bytes() for file in settings.data_dir.iterdir())
        assert (b"Geheim" in on_disk, details.event in on_disk) == (kept, kept)


async def test_a_backup_that_is_moved_over_the_open_store_stays_whole(settings, tmp_path):
    log, path = Log(), store_path(settings.data_dir)
    async with open_intake(settings, "cluster") as intake:
        await intake.write(batch_of([log.record(score("early", 4), 1)]))
        with closing(sqlite3.connect(path)) as db:
            db.execute("VACUUM INTO ?", [str(tmp_path / "backup")])
        await intake.write(batch_of(log.record(score(str(n), 4), 2) for n in range(100)))
        (tmp_path / "backup").replace(path)
        assert intake.store.is_replaced()
    async with open_intake(settings, "cluster") as intake:
        assert (stored_ids(settings), await intake.store.run(cursors.offsets)) == (
            {"early"},
            {(Topic.SCORES, 0): 1},
        )


async def test_odd_ids_and_names_stay_as_they_are(settings, intake):
    log, ids, odd = Log(), ["007", "7", "1e3", "ä'\"😀\\"], "a\x00😀"
    for id in ids:
        for event in (score(id, 1, disciplines=[odd]), editorial(id, 4, editor=odd)):
            await intake.write(batch_of([log.record(event, 1)]))
    with reading(settings.data_dir) as db:
        assert [reader.item(db, id).verdict.reviews[0].given.editor for id in ids] == [odd] * 4
        assert summarise(db, settings)["all"].disciplines[odd].pairs == 4


async def test_the_store_of_another_cluster_is_set_aside(settings):
    async with open_intake(settings, "one") as intake:
        await intake.write(batch_of([Log().record(score("a", 4), 1)]))
    async with open_intake(settings, "another") as intake:
        assert (stored_ids(settings), await intake.store.run(cursors.offsets)) == (set(), {})
    (aside,) = settings.data_dir.glob("store-until-*.sqlite")
    with closing(sqlite3.connect(aside)) as db:
        assert reader.score_of(db, "a").level == 4


async def test_a_window_that_is_added_later_counts_what_is_there(settings):
    log, now = Log(), 10**12
    events = [(score("a", 4), now), (editorial("a", 5), now), (score("b", 4), now - 7_200_000)]
    async with open_intake(settings, "cluster") as intake:
        await intake.write(batch_of(log.record(*each) for each in events), now)
    hourly = settings.model_copy(update={"windows": ("1h", "all")})
    async with open_intake(hourly, "cluster") as intake:
        await intake.write(Batch(), now)
    with reading(settings.data_dir) as db:
        assert [each.levels[4] for each in summarise(db, hourly, now).values()] == [1, 2]
        assert db.execute("SELECT count(DISTINCT span) FROM window_counts").fetchone() == (2,)


async def test_a_missing_newer_or_damaged_store_is_refused_in_one_sentence(settings):
    async def refused(cause):
        with pytest.raises(UserError, match=cause):
            stored_ids(settings)
        with pytest.raises(UserError, match=cause):
            async with open_intake(settings, "cluster"):
                pass

    with pytest.raises(UserError, match="There is no store"):
        stored_ids(settings)
    settings.data_dir.mkdir()
    with closing(sqlite3.connect(store_path(settings.data_dir))) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    await refused("from a newer release")
    store_path(settings.data_dir).write_text("not a database" * 100)
    await refused("is damaged")
