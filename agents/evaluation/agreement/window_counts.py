"""Exact counts for rolling windows, at a cost that does not grow with the store.

Triggers keep each window's counts equal to the observations from its stored start on. A reader
corrects them by the observations between that start and the true one, and the writer moves the
stored start along, so that those observations are few.
"""

from collections import defaultdict
from collections.abc import Collection

from agents.evaluation.agreement.pairs import Dimension
from agents.evaluation.store.connection import Database, select

Counts = dict[tuple[int, int, int], int]
"""How many observations have each editorial score, level and shadow level."""

_NEVER = 2**62  # the start of a window that has no counts yet
_CELL = "dimension, name, editorial, level, shadow"


def read(
    db: Database, span: int, now: int, dimensions: Collection[Dimension]
) -> dict[Dimension, dict[str, Counts]]:
    """The counts of the last `span` milliseconds, by dimension and series."""
    correction, bounds = _correction(_start_of(db, span), now - span)
    wanted = f"dimension IN ({','.join('?' * len(dimensions))})"
    rows = select(
        db,
        f"{_CELL}, n",
        f"""(SELECT {_CELL}, sum(n) AS n FROM (
                SELECT {_CELL}, n FROM window_counts WHERE span = ? AND {wanted}
                UNION ALL SELECT * FROM ({correction}) WHERE {wanted}
            ) GROUP BY {_CELL}) WHERE n > 0""",
        *(span, *dimensions, *bounds, *dimensions),
    )
    found: dict[Dimension, dict[str, Counts]] = {each: defaultdict(dict) for each in dimensions}
    for dimension, name, editorial, level, shadow, n in rows:
        found[dimension][name][editorial, level, shadow] = n
    return found


def slide(db: Database, spans: Collection[int], now: int) -> None:
    """Move each window's start to where it is now. Writes only if an observation has left."""
    starts = dict(map(tuple, select(db, "span, start", "windows")))
    for unused in starts.keys() - spans:
        db.execute("DELETE FROM windows WHERE span = ?", (unused,))
        db.execute("DELETE FROM window_counts WHERE span = ?", (unused,))
    for span in spans:
        correction, bounds = _correction(starts.get(span, _NEVER), now - span)
        moved = db.execute(
            f"""INSERT INTO window_counts SELECT ?, * FROM ({correction}) WHERE true
                ON CONFLICT (span, {_CELL}) DO UPDATE SET n = n + excluded.n""",
            (span, *bounds),
        )
        if moved.rowcount or span not in starts:
            db.execute("REPLACE INTO windows VALUES (?, ?)", (span, now - span))


def _start_of(db: Database, span: int) -> int:
    found = db.execute("SELECT start FROM windows WHERE span = ?", (span,)).fetchone()
    return int(found[0]) if found else _NEVER


def _correction(old_start: int, start: int) -> tuple[str, tuple[int, ...]]:
    """A query, and its values, for what the counts change by when a window's start moves."""
    query = (
        f"SELECT {_CELL}, ? * count(*) FROM observations WHERE at >= ? AND at < ? GROUP BY {_CELL}"
    )
    return query, (-1 if start > old_start else 1, *sorted((old_start, start)))
