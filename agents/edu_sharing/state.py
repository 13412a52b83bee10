"""What the poller has published and how far it has come, in one SQLite file.

Losing the file is harmless: everything is published again, and the pipeline is idempotent.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from agents.edu_sharing.search import Node
from schemas.base import from_epoch_ms
from schemas.errors import UserError

_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS nodes (
        material TEXT, id TEXT, modified INTEGER, fields TEXT, PRIMARY KEY (material, id)
    );
    CREATE TABLE IF NOT EXISTS published (material TEXT PRIMARY KEY, digest BLOB) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, time INTEGER);
"""


class PollerState:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    @contextmanager
    def changes(self, nodes: Iterable[Node]) -> Iterator[list[dict[str, Any]]]:
        """The objects that these nodes change. They count as published if the block ends well."""
        with self._db:
            materials = dict.fromkeys(map(self._store, nodes))
            merged = (self._merge(material) for material in materials)
            yield [event for event, digest in merged if self._is_news(event["id"], digest)]

    def cursor(self, name: str) -> int | None:
        found = self._db.execute("SELECT time FROM marks WHERE name = ?", [name]).fetchone()
        return found[0] if found else None

    def set_cursor(self, name: str, time: int | None) -> None:
        with self._db:
            self._db.execute("REPLACE INTO marks VALUES (?, ?)", [name, time])

    def _store(self, node: Node) -> str:
        material = str(node.fields["id"])
        fields = {name: value for name, value in node.fields.items() if value not in (None, [])}
        fields.pop("modified_at", None)
        self._db.execute(
            """INSERT INTO nodes VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
               SET modified = excluded.modified, fields = excluded.fields
               WHERE excluded.modified >= modified""",
            [material, node.id, node.modified, json.dumps(fields, ensure_ascii=False)],
        )
        return material

    def _merge(self, material: str) -> tuple[dict[str, Any], bytes]:
        """One object from all of a material's nodes, whatever order they came in.

        The original outranks its references, which are copies and may be stale. Among those the
        newest wins. The time is the newest of all, so that the version never goes back.
        """
        rows = self._db.execute(
            """SELECT id = material, modified, fields FROM nodes WHERE material = ?
               ORDER BY 1 DESC, modified DESC, id""",
            [material],
        ).fetchall()
        ranked = [json.loads(fields) for *_, fields in rows]
        scores = [each["editorial_score"] for each in ranked if "editorial_score" in each]
        event = ranked[0] | ({"editorial_score": scores[0]} if scores else {})
        # A new reference is no news. A saved original is, as its page may have changed too.
        is_original, modified, _ = rows[0]
        news = json.dumps([event, is_original and modified], sort_keys=True)
        if newest := max(row[1] for row in rows):
            event["modified_at"] = from_epoch_ms(newest)
        return event, hashlib.blake2b(news.encode(), digest_size=16).digest()

    def _is_news(self, material: str, digest: bytes) -> bool:
        changed = self._db.execute(
            """INSERT INTO published VALUES (?, ?) ON CONFLICT DO UPDATE
               SET digest = excluded.digest WHERE digest != excluded.digest""",
            [material, digest],
        )
        return changed.rowcount > 0


@contextmanager
def open_state(data_dir: Path, *identity: str) -> Iterator[PollerState]:
    """Each identity has a file of its own, so a new repository or cluster starts afresh."""
    name = hashlib.blake2b(json.dumps(identity).encode(), digest_size=6).hexdigest()
    path = data_dir / "sync" / f"{name}.v1.sqlite"
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(path.with_suffix(".lock"), timeout=0))
            db = stack.enter_context(closing(sqlite3.connect(path)))
            db.executescript(_SCHEMA)
        except Timeout:
            raise UserError("Another process already polls this repository.") from None
        except (OSError, sqlite3.Error) as error:
            raise UserError(f"Cannot open the poller's file {path}: {error}.") from error
        try:
            yield PollerState(db)
        except sqlite3.Error as error:
            raise UserError(f"Cannot use the poller's file {path}: {error}.") from error
