"""Opening the store, and moving many rows with few statements.

Python gives up its interpreter lock for each row that it steps through, and beside a busy event
loop it takes milliseconds to get it back. So `insert` and `select` move all rows in one step.
"""

import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import structlog

from schemas.errors import UserError

FORMAT = 2
REBUILD = "Delete it, and the evaluation agent builds it again from Kafka."
_MOST_VARIABLES = 30_000  # SQLite allows 32,766

Database = sqlite3.Connection
log = structlog.get_logger()


def store_path(data_dir: Path) -> Path:
    return data_dir / "store.sqlite"


@contextmanager
def reading(place: Path) -> Iterator[Database]:
    """A read-only view of one moment, of a store's file or the one in a data folder.

    It never blocks the writer. Raises UserError.
    """
    path = (place if place.is_file() else store_path(place)).resolve()
    missing = UserError(
        f"There is no store at {path}: the evaluation agent builds one when it starts."
    )
    if not path.is_file():
        raise missing
    with closing(_connect(path, "ro")) as db:
        db.execute("BEGIN")
        if not (found := _format_of(db, path)):
            raise missing
        if (
            found < FORMAT
            or db.execute("SELECT * FROM cursors WHERE name = 'recomputed'").fetchone()
        ):
            raise UserError(
                f"The store {path} is from an earlier release or alert level: "
                "start the evaluation agent, and let it bring the store up to date."
            )
        yield db


def open_for_writing(data_dir: Path, cluster: str) -> Database:
    """Open the store of the cluster with this identity, or an empty file. Raises UserError."""
    data_dir.mkdir(parents=True, exist_ok=True)
    path = store_path(data_dir).resolve()
    db = _connect(path, "rwc")
    try:
        is_new = not _format_of(db, path)
        db.executescript(
            """
            PRAGMA journal_mode = WAL;
            PRAGMA journal_size_limit = 64000000;
            PRAGMA wal_autocheckpoint = 2000;  -- each batch changes the same index pages again
            PRAGMA synchronous = NORMAL;  -- what a power cut takes is read from Kafka again
            PRAGMA secure_delete = ON;
            PRAGMA cache_size = -64000;
            PRAGMA temp_store = MEMORY;
            """
        )
        if is_new or db.execute("SELECT cluster FROM source").fetchone() in (None, (cluster,)):
            return db
    except BaseException:
        db.close()
        raise
    db.close()
    aside = path.rename(path.with_stem(f"store-until-{time.time_ns() // 1_000_000}"))
    log.warning("the store belongs to another cluster or prefix, and is set aside", to=str(aside))
    return open_for_writing(data_dir, cluster)


def insert(
    db: Database, into: str, rows: Sequence[Sequence[Any]], on_conflict: str | None = "DO NOTHING"
) -> None:
    if not rows:
        return
    marks = f"({','.join('?' * len(rows[0]))})"
    otherwise = f"ON CONFLICT {on_conflict}" if on_conflict else ""
    step = _MOST_VARIABLES // len(rows[0])
    for start in range(0, len(rows), step):
        part = rows[start : start + step]
        db.execute(
            f"INSERT INTO {into} VALUES {','.join([marks] * len(part))} {otherwise}",
            list(chain.from_iterable(part)),
        )


def upsert(db: Database, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """The first column is the table's key."""
    updates = ", ".join(f"{column} = excluded.{column}" for column in columns[1:])
    insert(db, f"{table} ({', '.join(columns)})", rows, f"({columns[0]}) DO UPDATE SET {updates}")


def select(db: Database, columns: str, source: str, *values: Any) -> list[list[Any]]:
    """The rows of `SELECT columns FROM source`, in no certain order. Not for blobs."""
    query = f"SELECT json_group_array(json_array({columns})) FROM {source}"
    rows: list[list[Any]] = json.loads(db.execute(query, values).fetchone()[0])
    return rows


def among(values: Sequence[int]) -> str:
    return f"IN ({','.join(map(str, values))})"


def _connect(path: Path, mode: str) -> Database:
    try:
        return sqlite3.connect(
            f"{path.as_uri()}?mode={mode}",
            uri=True,
            isolation_level=None,
            cached_statements=0,  # they differ from batch to batch, and are large
        )
    except sqlite3.OperationalError as error:
        raise UserError(f"Cannot open the store {path}: {error}.") from error


def _format_of(db: Database, path: Path) -> int:
    """0 for an empty file. Raises UserError."""
    try:
        found: int = db.execute("PRAGMA user_version").fetchone()[0]
    except sqlite3.OperationalError:
        raise  # a full disk says nothing about the file
    except sqlite3.DatabaseError as error:
        raise UserError(f"The store {path} is damaged. {REBUILD}") from error
    if found > FORMAT:
        raise UserError(f"The store {path} is from a newer release (format {found}): use that.")
    return found


def execute_script(db: Database, script: str) -> None:
    """Unlike `executescript`, this does not commit the open transaction."""
    statement = ""
    for piece in script.split(";"):
        statement += f"{piece};"
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
