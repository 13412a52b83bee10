"""What the page, the API and the commands ask the store. `db` comes from `database.reading`."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from agents.evaluation.facts import History, unpack
from agents.evaluation.standing import QueueName, Standing, standing_of
from agents.evaluation.store import histories
from agents.evaluation.store.database import Database, select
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
    return scores_of(db, [object_id]).get(object_id)


def scores_of(db: Database, ids: Iterable[str]) -> dict[str, NeutralityScore]:
    named = "objects JOIN details ON object = key WHERE id IN (SELECT value FROM json_each(?))"
    rows = select(db, "id, hex(event)", named, json.dumps(list(ids)))
    return {object_id: unpack(bytes.fromhex(event)) for object_id, event in rows}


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
    db: Database,
    name: QueueName,
    discipline: str = "",
    offset: int = 0,
    limit: int = 50,
    search: str = "",
) -> list[Entry]:
    """What waits for an editor: the worst first, and of equals the one known for longest.

    Each word of `search` must occur in the title or the publisher.
    """
    if not (phrases := _phrases(search)):
        page = """SELECT object FROM queue WHERE name = ? AND discipline = ?
                  ORDER BY level, value, object LIMIT ? OFFSET ?"""
        return _entries(db, page, name, discipline, limit, offset)
    # schema.sql says how a rowid is made up.
    first = (name == "low") << 60
    page = """SELECT object FROM queue_search(?) AS hit
              CROSS JOIN queue INDEXED BY queue_by_object ON object = hit.rowid & 0xFFFFFFFF
              WHERE hit.rowid >= ? AND hit.rowid < ? AND discipline = ?
              ORDER BY hit.rowid LIMIT ? OFFSET ?"""
    return _entries(db, page, phrases, first, first + (1 << 60), discipline, limit, offset)


def queue_length(db: Database, name: QueueName, discipline: str = "") -> int:
    query = "SELECT total(n) FROM queue_sizes WHERE name = ? AND discipline = ?"
    return int(db.execute(query, (name, discipline)).fetchone()[0])


def queue_disciplines(db: Database, name: QueueName, most: int = 200) -> dict[str, int]:
    """The disciplines with the most entries on a list, and how many each has."""
    largest = """(SELECT * FROM queue_sizes WHERE name = ? AND discipline != ''
                  ORDER BY n DESC LIMIT ?)"""
    rows = select(db, "discipline, n", largest, name, most)
    return dict(sorted(map(tuple, rows), key=lambda row: row[0].casefold()))


def queue_levels(db: Database, ids: Iterable[str]) -> dict[str, int]:
    """The level that places each entry on the list `low`: the worst of its group."""
    entries = """objects CROSS JOIN queue INDEXED BY queue_by_object ON object = key
                 WHERE id IN (SELECT value FROM json_each(?))
                     AND (name, discipline) = ('low', '')"""
    return dict(map(tuple, select(db, "id, level", entries, json.dumps(list(ids)))))


def newest_method(db: Database) -> tuple[str, str]:
    """The rater and the rule of the newest score. Both are empty before the first."""
    rater, rule = db.execute("SELECT rater, rule FROM newest_method").fetchone()
    return rater, rule


def not_yet_stored(db: Database, sent: Iterable[tuple[str, int]]) -> set[str]:
    """Of editorial scores, given as id and `rated_at`, the ids of those that are still in Kafka."""
    # The store's time is the broker's if that is earlier, and the two clocks may differ.
    missing = """json_each(?) AS sent WHERE NOT EXISTS (
                     SELECT * FROM objects JOIN editorial_scores ON object = objects.key
                     WHERE objects.id = json_extract(sent.value, '$[0]')
                         AND rated_at > json_extract(sent.value, '$[1]') - 60000)"""
    rows = select(db, "json_extract(sent.value, '$[0]')", missing, json.dumps(list(sent)))
    return {object_id for (object_id,) in rows}


def special_cases(db: Database, offset: int = 0, limit: int = 50) -> list[Entry]:
    """Pairs that are 2 levels apart or more: the widest gap first, then the newest."""
    page = """SELECT object FROM standings WHERE abs(level - editorial) >= 2
              ORDER BY abs(level - editorial) DESC, rated_at DESC LIMIT ? OFFSET ?"""
    return _entries(db, page, limit, offset)


def _phrases(search: str) -> str:
    """A full-text query in which no character of the search has a meaning of its own."""
    words = "".join(char if char.isprintable() else " " for char in search).split()
    # A trigram needs three characters, so a shorter word is looked for as a whole word.
    padded = (word if len(word) >= 3 else f" {word} " for word in words)
    return " ".join('"{}"'.format(word.replace('"', '""')) for word in padded)


def _entries(db: Database, page: str, *values: str | int) -> list[Entry]:
    # CROSS JOIN keeps the page as the outer loop, and so keeps its order.
    joined = f"""({page}) CROSS JOIN standings USING (object) CROSS JOIN details USING (object)
                 CROSS JOIN objects ON key = object"""
    rows = db.execute(f"SELECT {', '.join(Entry._fields)} FROM {joined}", values)
    return [Entry(*row) for row in rows]
