"""The editors' lists. A group of copies is one entry, under its representative."""

from collections.abc import Sequence
from typing import NamedTuple

from agents.evaluation.store.connection import Database, among, insert, select
from schemas.verdicts import QueueName

_MOST_SORTED = 600
"""A search with more matches is quicker by going through the list in its order."""


class Entry(NamedTuple):
    id: str
    level: int
    """What places the entry: the worst of its group. Below 0 on the list `unrated`."""
    own_level: int


def refresh(db: Database, keys: Sequence[int]) -> None:
    """Write the entries of these objects, and of their groups, anew.

    An entry is under every discipline of its group, and where the worst member would be.
    """
    given = among(keys)
    groups = f"SELECT representative FROM members WHERE object {given}"
    touched = among(
        [*keys, *(key for (key,) in select(db, "representative", f"({groups})") if key)]
    )
    listed = f"queue WHERE object {touched} AND +discipline = ''"
    db.execute(f"DELETE FROM queue_search WHERE rowid IN (SELECT object FROM {listed})")
    db.execute(f"DELETE FROM queue WHERE object {touched}")
    db.execute(
        f"""INSERT INTO queue
            SELECT entry, queue, discipline.value, min(level), min(verdicts.value)
            FROM (
                SELECT representative AS entry, object FROM members
                WHERE representative IN ({groups})
                UNION ALL SELECT object, object FROM verdicts LEFT JOIN members USING (object)
                WHERE object {given} AND queue IS NOT NULL AND representative IS NULL
            ) CROSS JOIN verdicts USING (object), json_each(disciplines) AS discipline
            GROUP BY entry, discipline.value"""
    )
    named = f"details WHERE object IN (SELECT object FROM {listed})"
    rows = select(db, "object, title || ' ' || publisher", named)
    insert(db, "queue_search (rowid, words)", [(key, _padded(text)) for key, text in rows], None)


def entries(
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
    # A trigram needs three characters, so a shorter word is looked for as a whole word.
    words = [word if len(word) >= 3 else f" {word} " for word in _padded(search).split()]
    phrases = " ".join('"{}"'.format(word.replace('"', '""')) for word in words)
    source, values = "queue WHERE true", []
    if words and len(hits := _some_hits(db, phrases)) <= _MOST_SORTED:
        source = f"queue INDEXED BY queue_by_object WHERE object {among(hits or [0])}"
    elif words:
        has_all = " AND ".join(["instr(words, ?)"] * len(words))
        source = f"queue WHERE (SELECT {has_all} FROM queue_search WHERE rowid = object)"
        values = words
    page = f"""SELECT object, level FROM {source} AND name = ? AND discipline = ?
               ORDER BY level, value, object LIMIT ? OFFSET ?"""
    # CROSS JOIN keeps the page as the outer loop, and so keeps its order.
    rows = db.execute(
        f"""SELECT id, page.level, verdicts.level FROM ({page}) AS page
            CROSS JOIN verdicts USING (object) CROSS JOIN objects ON key = object""",
        (*values, name, discipline, limit, offset),
    )
    return [Entry(*row) for row in rows]


def lengths(db: Database, discipline: str = "") -> dict[QueueName, int]:
    """Of the lists that are not empty."""
    return dict(map(tuple, select(db, "name, n", "queue_sizes WHERE discipline = ?", discipline)))


def disciplines(db: Database, name: QueueName, most: int = 200) -> dict[str, int]:
    """The disciplines with the most entries on a list, and how many each has."""
    largest = """(SELECT * FROM queue_sizes WHERE name = ? AND discipline != ''
                  ORDER BY n DESC LIMIT ?)"""
    rows = select(db, "discipline, n", largest, name, most)
    return dict(sorted(map(tuple, rows), key=lambda row: row[0].casefold()))


def _some_hits(db: Database, phrases: str) -> list[int]:
    hits = "(SELECT rowid AS object FROM queue_search(?) LIMIT ?)"
    return [key for (key,) in select(db, "object", hits, phrases, _MOST_SORTED + 1)]


def _padded(text: str) -> str:
    """As it is searched: without case, and with a space on both sides of each word."""
    words = "".join(char if char.isprintable() else " " for char in text.casefold()).split()
    return f" {' '.join(words)} "
