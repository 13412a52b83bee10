"""Brings a store of any earlier format up to the present one.

To change the format, raise `FORMAT`, edit schema.sql, and add a module here that converts what
cannot be worked out again, and drops the other tables that have changed. Then schema.sql makes
what is missing, and every verdict is worked out anew.
"""

from collections.abc import Callable, Generator, Iterator
from importlib.resources import files

from agents.evaluation.store import cursors
from agents.evaluation.store.connection import FORMAT, Database, execute_script
from agents.evaluation.store.migrations import to_format_2

Step = tuple[int, int]
"""How many objects are done, and of how many."""

_TO_FORMAT: dict[int, Callable[[Database], Iterator[Step]]] = {2: to_format_2.migrate}


def migrate(db: Database) -> Generator[Step]:
    """Create or migrate the store in one transaction, so that a crash leaves it as it was."""
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found == FORMAT:
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        for number in range(found + 1, FORMAT + 1) if found else ():
            yield from _TO_FORMAT[number](db)
        execute_script(
            db, files("agents.evaluation.store").joinpath("schema.sql").read_text("utf-8")
        )
        cursors.put(db, "recomputed", 0 if found else None)
        cursors.put(db, "counted", 0 if found else None)
        db.execute(f"PRAGMA user_version = {FORMAT}")
