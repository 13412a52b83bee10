"""Keeps whole replies on disk, so that no input is paid for twice."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import structlog

from agents.llm import metrics

log = structlog.get_logger()

_SET_UP = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS replies (key BLOB NOT NULL UNIQUE, content TEXT NOT NULL);
"""
_USED_BYTES = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DROP_OLDEST = "DELETE FROM replies WHERE rowid IN (SELECT rowid FROM replies ORDER BY 1 LIMIT 100)"
_WRITES_PER_TRIM = 100


class Cache:
    """One SQLite file, which processes may share. A reply survives kill -9 once `put` returns.

    It never raises: after an error a reply is merely asked for again. A damaged file is replaced.
    """

    def __init__(self, path: Path, megabytes: float) -> None:
        self._path = path
        self._most_bytes = megabytes * 1e6
        self._thread = ThreadPoolExecutor(1, "cache")
        self._db: sqlite3.Connection | None = None
        self._writes = 0
        self._warned = False

    async def get(self, key: bytes) -> str | None:
        def read(db: sqlite3.Connection) -> str | None:
            row = db.execute("SELECT content FROM replies WHERE key = ?", [key]).fetchone()
            return str(row[0]) if row else None

        return await self._run(read)

    async def put(self, key: bytes, content: str) -> None:
        def write(db: sqlite3.Connection) -> None:
            db.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", [key, content])
            if self._writes % _WRITES_PER_TRIM == 0:
                while db.execute(_USED_BYTES).fetchone()[0] > self._most_bytes:
                    if not db.execute(_DROP_OLDEST).rowcount:
                        break
            self._writes += 1

        await asyncio.shield(self._run(write))  # the reply is paid for

    async def aclose(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._disconnect))
        self._thread.shutdown()

    async def _run(self, action: Callable[[sqlite3.Connection], str | None]) -> str | None:
        if not self._most_bytes:
            return None
        return await asyncio.wrap_future(self._thread.submit(self._try, action))

    def _try(self, action: Callable[[sqlite3.Connection], str | None]) -> str | None:
        try:
            if self._db is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._db = sqlite3.connect(self._path, isolation_level=None)
                self._db.executescript(_SET_UP)
            return action(self._db)
        except (sqlite3.Error, OSError) as error:
            metrics.CACHE_ERRORS.inc()
            if not self._warned:
                log.warning(
                    "rating goes on past a cache error", file=str(self._path), error=str(error)
                )
                self._warned = True
            self._disconnect()
            if getattr(error, "sqlite_errorname", "").startswith(
                ("SQLITE_CORRUPT", "SQLITE_NOTADB")
            ):
                self._remove()
            return None

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _remove(self) -> None:
        for suffix in ("-wal", "-shm", ""):
            with suppress(OSError):
                Path(f"{self._path}{suffix}").unlink()
