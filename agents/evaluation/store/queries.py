"""What the page, the API and the commands ask the store. `db` comes from `database.reading`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from agents.evaluation.facts import History, unpack
from agents.evaluation.standing import QueueName, Standing, standing_of
from agents.evaluation.store import histories
from agents.evaluation.store.database import Database
from schemas.scored import NeutralityScore


@dataclass(frozen=True)
class Item:
    """Everything about one object."""

    score: NeutralityScore
    standing: Standing
    history: History


class Entry(NamedTuple):
    """An object in a list."""

    id: str
    title: str
    publisher: str
    status: str
    level: int | None
    value: float | None
    editorial: int | None
    alert: Literal["open", "closed"] | None


def score_of(db: Database, object_id: str) -> NeutralityScore | None:
    """The latest score. None if there is none, or the object is deleted."""
    found = item(db, object_id)
    return found.score if found else None


def item(db: Database, object_id: str) -> Item | None:
    query = "SELECT key, event FROM objects JOIN details ON object = key WHERE id = ?"
    for key, event in db.execute(query, (object_id,)):
        history = histories.read(db, [key])[key]
        if standing := standing_of(history):
            return Item(unpack(event), standing, history)
    return None


def scores(db: Database) -> Iterator[NeutralityScore]:
    """The latest score of every object that is not deleted."""
    return (unpack(event) for (event,) in db.execute("SELECT event FROM details"))


def pairs(db: Database) -> Iterator[tuple[NeutralityScore, int]]:
    """Each object that an editor has scored, with that score. Its own level may be null."""
    rows = db.execute(
        """SELECT event, editorial FROM standings CROSS JOIN details USING (object)
           WHERE editorial IS NOT NULL"""
    )
    return ((unpack(event), editorial) for event, editorial in rows)


def queue(
    db: Database, name: QueueName, discipline: str = "", offset: int = 0, limit: int = 50
) -> list[Entry]:
    """What waits for an editor: the worst first, and of equals the one known for longest."""
    page = """SELECT object FROM queue WHERE name = ? AND discipline = ?
              ORDER BY level, value, object LIMIT ? OFFSET ?"""
    return _entries(db, page, name, discipline, limit, offset)


def queue_length(db: Database, name: QueueName, discipline: str = "") -> int:
    query = "SELECT count(*) FROM queue WHERE name = ? AND discipline = ?"
    return int(db.execute(query, (name, discipline)).fetchone()[0])


def special_cases(db: Database, offset: int = 0, limit: int = 50) -> list[Entry]:
    """Pairs that are 2 levels apart or more: the widest gap first, then the newest."""
    page = """SELECT object FROM standings WHERE abs(level - editorial) >= 2
              ORDER BY abs(level - editorial) DESC, rated_at DESC LIMIT ? OFFSET ?"""
    return _entries(db, page, limit, offset)


def _entries(db: Database, page: str, *values: str | int) -> list[Entry]:
    # CROSS JOIN keeps the page as the outer loop, and so keeps its order.
    rows = db.execute(
        f"""SELECT {", ".join(Entry._fields)} FROM ({page})
            CROSS JOIN standings USING (object) CROSS JOIN details USING (object)
            CROSS JOIN objects ON key = object""",
        values,
    )
    return [Entry(*row) for row in rows]
