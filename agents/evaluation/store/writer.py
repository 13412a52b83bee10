"""The one writer of the store."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from agents.evaluation.copies import decided, folding
from agents.evaluation.facts import Batch
from agents.evaluation.settings import EvaluationSettings, span_of
from agents.evaluation.store import tallies
from agents.evaluation.store.database import (
    REBUILD,
    Database,
    among,
    insert,
    open_for_writing,
    select,
    store_path,
)
from agents.evaluation.store.intake import take_in
from agents.similarity.document import Document
from agents.similarity.vectors import Dense
from schemas.errors import Outage, UserError
from streams.follower import Offsets
from streams.retry import Retrier
from streams.topics import Topic

T = TypeVar("T")
Due = tuple[int, str]
"""An object's key, and the id of its alert."""


class Writer:
    """Each call is one transaction, off the event loop.

    A call waits for as long as the disk is full, and raises UserError if the file is damaged.
    """

    def __init__(self, settings: EvaluationSettings, db: Database, thread: Executor) -> None:
        self._path = store_path(settings.data_dir)
        self._file = self._path.stat().st_ino
        self._spans = {span_of(window) for window in settings.windows}
        self._threshold = settings.copy_threshold
        self._db = db
        self._thread = thread

    def is_replaced(self) -> bool:
        """Whether the open file has been deleted, or another put in its place."""
        try:
            return self._path.stat().st_ino != self._file
        except FileNotFoundError:
            return True

    async def offsets(self) -> Offsets:
        rows = await self._call(lambda db: db.execute("SELECT * FROM offsets").fetchall())
        return {(Topic(topic), partition): offset for topic, partition, offset in rows}

    async def write(self, batch: Batch, now: int | None = None, caught_up: bool = True) -> bool:
        """Store a batch with its offsets, move the windows on, and group some of what waits.

        Says whether alerts are due, or more objects wait to be grouped.
        """

        def write(db: Database) -> bool:
            tallies.slide(db, self._spans, now or tallies.now_ms())
            if batch.news:
                take_in(db, batch)
            folding.place_some(db, self._threshold, caught_up)
            offsets = [(*place, offset) for place, offset in batch.offsets.items()]
            moving_on = "(topic, kafka_partition) DO UPDATE SET next_offset = excluded.next_offset"
            insert(db, "offsets", offsets, on_conflict=moving_on)
            are_due = db.execute("SELECT EXISTS (SELECT * FROM outbox)").fetchone()[0]
            return bool(are_due) or folding.any_waiting(db)

        return await self._call(write)

    async def due(self, most: int) -> list[Due]:
        outbox = "(SELECT * FROM outbox LIMIT ?)"
        rows = await self._call(lambda db: select(db, "object, alert_id", outbox, most))
        return sorted(map(tuple, rows))

    async def still_due(self, due: Sequence[Due]) -> list[bytes]:
        """The packed scores of those alerts that nothing has made needless since."""
        wanted = dict(due)
        query = f"""SELECT object, alert_id, event FROM outbox JOIN details USING (object)
                    WHERE object {among(list(wanted))}"""
        rows = await self._call(lambda db: db.execute(query).fetchall())
        return [event for key, alert_id, event in rows if wanted[key] == alert_id]

    async def index_decided(self, most: int = 20) -> bool:
        """Make some more decided objects findable, and say whether there were any."""
        return await self._call(lambda db: decided.index_some(db, most))

    async def without_embedding(self, most: int) -> dict[int, Document]:
        return await self._call(lambda db: decided.without_embedding(db, most))

    async def add_embeddings(self, found: Sequence[tuple[int, Document, Dense | None]]) -> None:
        await self._call(lambda db: decided.add_embeddings(db, found))

    async def close(self) -> None:
        """Leaves no write-ahead log with content, which SQLite would apply to a restored file."""

        def close() -> None:
            with closing(self._db), suppress(sqlite3.DatabaseError):  # the disk may be full
                if self.is_replaced():
                    for suffix in ("-wal", "-shm"):
                        Path(f"{self._path}{suffix}").unlink(missing_ok=True)
                else:
                    self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

        await asyncio.shield(asyncio.wrap_future(self._thread.submit(close)))

    async def _call(self, work: Callable[[Database], T]) -> T:
        def transaction() -> T:
            with self._db as db:
                db.execute("BEGIN IMMEDIATE")
                return work(db)

        return await _in_thread(self._thread, self._path, transaction)


@asynccontextmanager
async def open_writer(settings: EvaluationSettings, cluster: str) -> AsyncIterator[Writer]:
    """Open or create the store of the cluster with this identity. Raises UserError."""
    path = store_path(settings.data_dir)
    # With one thread, closing comes after a transaction that a cancelled call left running.
    with ThreadPoolExecutor(1, "store") as thread:
        db = await _in_thread(thread, path, lambda: open_for_writing(settings.data_dir, cluster))
        writer = Writer(settings, db, thread)
        try:
            await writer._call(lambda db: decided.set_criterion(db, settings))
            yield writer
        finally:
            await writer.close()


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
