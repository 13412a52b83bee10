"""How far the store has come: in the topics that it reads, and in its own work."""

from typing import Literal

from agents.evaluation.store.connection import Database, insert, select
from streams.follower import Offsets
from streams.topics import Topic

Cursor = Literal["published", "recomputed", "counted"]
"""The last change on the verdict topic. While all verdicts are worked out anew, the last key that
has its verdict. After a migration, the last key that is in the totals and marked for the log."""


def get(db: Database, name: Cursor) -> int | None:
    found = db.execute("SELECT position FROM cursors WHERE name = ?", (name,)).fetchone()
    return int(found[0]) if found else None


def put(db: Database, name: Cursor, position: int | None) -> None:
    db.execute("DELETE FROM cursors WHERE name = ?", (name,))
    if position is not None:
        insert(db, "cursors", [(name, position)])


def offsets(db: Database) -> Offsets:
    rows = select(db, "topic, kafka_partition, next_offset", "offsets")
    return {(Topic(topic), partition): offset for topic, partition, offset in rows}


def store_offsets(db: Database, reached: Offsets) -> None:
    moving_on = "(topic, kafka_partition) DO UPDATE SET next_offset = excluded.next_offset"
    insert(db, "offsets", [(*place, offset) for place, offset in reached.items()], moving_on)
