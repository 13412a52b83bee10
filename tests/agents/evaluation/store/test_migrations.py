import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from agents.evaluation import intake, reader
from agents.evaluation.agreement import totals
from agents.evaluation.store import cursors
from agents.evaluation.store.connection import store_path
from agents.evaluation.store.writer import open_writer
from schemas.errors import UserError
from streams.topics import Topic
from tests.support.evaluation import editorial, open_evaluation

FROZEN = Path(__file__).parents[3] / "fixtures" / "format-1" / "store.sql"


@pytest.fixture
def format_1(settings):
    settings.data_dir.mkdir()
    with closing(sqlite3.connect(store_path(settings.data_dir))) as db:
        db.executescript(FROZEN.read_text("utf-8"))


async def test_a_store_of_format_1_opens_and_takes_more(settings, format_1):
    with (
        pytest.raises(UserError, match="start the evaluation agent"),
        reader.reading(settings.data_dir),
    ):
        pass
    async with open_evaluation(settings) as evaluation:
        assert (await evaluation.store.run(cursors.offsets))[Topic.SCORES, 0] == 5
        assert evaluation.ask(totals.read).alerts["low_level"] == 1
        assert await evaluation.take(editorial("raised", 3)) == ["due"]
        summary = evaluation.ask(reader.summarise, settings)["all"]
        assert (summary.texts["verdict"].pairs, summary.audit.pairs) == (2, 1)
        assert summary.texts["verdict"].metrics["mae"].value == 1.5
        assert summary.shadows["model-b", "default@1"].difference["mae"].value == -1
        assert evaluation.queue() == ["due"]
        pair = evaluation.ask(reader.score_of, "pair")
        assert pair.texts["description"].text == "Größen schätzen."


async def test_a_new_alert_level_in_the_middle_of_a_migration_counts_nothing_twice(
    settings, format_1, monkeypatch
):
    monkeypatch.setattr(intake, "_RECOMPUTED_AT_ONCE", 1)
    async with open_writer(settings.data_dir, "cluster") as store:
        while not (await store.run(totals.read)).alerts["low_level"]:
            await store.run(intake._recompute_some)
        assert await store.run(cursors.get, "recomputed")
    async with open_evaluation(settings.model_copy(update={"alert_level": 3})) as evaluation:
        assert evaluation.ask(totals.read).alerts["low_level"] == 1
        assert evaluation.rows("SELECT count(*) FROM unlogged") == evaluation.rows(
            "SELECT count(*) FROM histories"
        )


async def test_a_migrated_store_has_the_tables_of_a_new_one(settings, format_1, tmp_path):
    async def layout(data_dir):
        async with open_evaluation(settings, data_dir) as evaluation:
            others = evaluation.rows("SELECT name, sql FROM sqlite_schema WHERE type != 'table'")
            columns = evaluation.rows(
                """SELECT t.name, c.* FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
                   WHERE t.type = 'table'"""
            )
        return {(name, *str(sql).split()) for name, sql in others}, set(columns)

    assert await layout(settings.data_dir) == await layout(tmp_path / "new")
