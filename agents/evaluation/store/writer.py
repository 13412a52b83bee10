"""The one writer of the store."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import structlog

from agents.evaluation.store.connection import (
    REBUILD,
    Database,
    insert,
    open_for_writing,
    store_path,
)
from agents.evaluation.store.migrations import Step, migrate
from schemas.errors import Outage, UserError
from streams.retry import Retrier

P = ParamSpec("P")
T = TypeVar("T")
_PROGRESS_SECONDS = 3

log = structlog.get_logger()


class Writer:
    """Each call is one transaction, off the event loop.

    A call waits for as long as the disk is full, and raises UserError if the file is damaged.
    """

    def __init__(self, path: Path, db: Database, thread: Executor) -> None:
        self._path = path
        self._file = path.stat().st_ino
        self._db = db
        self._thread = thread

    def is_replaced(self) -> bool:
        """Whether the open file has been deleted, or another put in its place."""
        try:
            return self._path.stat().st_ino != self._file
        except FileNotFoundError:
            return True

    async def run(
        self, work: Callable[Concatenate[Database, P], T], *values: P.args, **named: P.kwargs
    ) -> T:
        def transaction() -> T:
            with self._db as db:
                db.execute("BEGIN IMMEDIATE")
                return work(db, *values, **named)

        return await _in_thread(self._thread, self._path, transaction)

    async def _migrate(self) -> None:
        """In steps, so that a signal can end it. A full disk undoes them all."""

        async def attempt() -> None:
            steps, show = migrate(self._db), progress_log("migrating the store")
            try:
                with _translating_errors(self._path):
                    while step := await asyncio.wrap_future(self._thread.submit(next, steps, None)):
                        show(step)
            finally:
                self._thread.submit(steps.close)

        await Retrier(longest_pause=5).call(attempt)

    async def _close(self) -> None:
        """Leaves no write-ahead log with content, which SQLite would apply to a restored file."""

        def close() -> None:
            with closing(self._db), suppress(sqlite3.DatabaseError):  # the disk may be full
                if self.is_replaced():
                    for suffix in ("-wal", "-shm"):
                        Path(f"{self._path}{suffix}").unlink(missing_ok=True)
                else:
                    self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

        await asyncio.shield(asyncio.wrap_future(self._thread.submit(close)))


@asynccontextmanager
async def open_writer(data_dir: Path, cluster: str) -> AsyncIterator[Writer]:
    """Open, create or migrate the store of the cluster with this identity. Raises UserError."""
    path = store_path(data_dir)
    # With one thread, closing comes after a transaction that a cancelled call left running.
    with ThreadPoolExecutor(1, "store") as thread:
        db = await _in_thread(thread, path, lambda: open_for_writing(data_dir, cluster))
        writer = Writer(path, db, thread)
        try:
            await writer._migrate()
            await writer.run(_name_source, cluster)
            yield writer
        finally:
            await writer._close()


def progress_log(what: str) -> Callable[[Step], None]:
    """Logs the first step, the last, and one in every few seconds."""
    shown_at = float("-inf")

    def show(step: Step) -> None:
        nonlocal shown_at
        done, objects = step
        if done == objects or time.monotonic() > shown_at + _PROGRESS_SECONDS:
            log.info(what, done=done, of=objects, percent=100 * done // objects)
            shown_at = time.monotonic()

    return show


def _name_source(db: Database, cluster: str) -> None:
    if not db.execute("SELECT * FROM source").fetchone():
        insert(db, "source", [(cluster,)])


async def _in_thread(thread: Executor, path: Path, work: Callable[[], T]) -> T:
    async def attempt() -> T:
        with _translating_errors(path):
            return await asyncio.wrap_future(thread.submit(work))

    return await Retrier(longest_pause=5).call(attempt)


@contextmanager
def _translating_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR | sqlite3.SQLITE_BUSY:
                raise Outage(f"cannot write to {path}: {error}") from error
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                raise UserError(f"The store {path} is damaged. {REBUILD}") from error
            case sqlite3.SQLITE_READONLY:
                raise UserError(f"The store {path} is read-only.") from error
        raise
