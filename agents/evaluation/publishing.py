"""Sends what the store has to say: verdicts, the state log, and ratings to try again."""

import asyncio
import time
from contextlib import suppress

import structlog

from agents.evaluation.store import cursors, scores, state_log, verdicts
from agents.evaluation.store.connection import Database
from agents.evaluation.store.writer import Writer
from schemas.base import now_ms
from schemas.rated import unrated
from streams.publisher import Publisher
from streams.records import Output
from streams.topics import Topic

_PAUSE_SECONDS = 0.1
"""Changes gather for this long, so that a run of them is sent once, and an alert goes first."""
_CHECKPOINT_SECONDS = 5
_MOST_VERDICTS = 2000
_MOST_WITH_TEXTS = 200

log = structlog.get_logger()


class Publishing:
    """Each is sent first and then marked as sent, so a crash can only repeat it."""

    def __init__(self, store: Writer, publisher: Publisher, to_state_log: Publisher) -> None:
        self._store = store
        self._publisher = publisher
        self._to_state_log = to_state_log
        self._checkpoint: bytes | None = None
        self._checkpoint_at = float("-inf")

    async def run(self, changed: asyncio.Event) -> None:
        """Until cancelled. Start it once the store has caught up, or it would send old news."""
        while True:
            changed.clear()
            has_more = [await self._verdicts(), await self._states(), await self._retries()]
            if not any(has_more):
                with suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        await changed.wait()
                await asyncio.sleep(_PAUSE_SECONDS)

    async def _verdicts(self) -> bool:
        def unpublished(db: Database) -> list[verdicts.Change]:
            return verdicts.changes(db, cursors.get(db, "published") or 0, _MOST_VERDICTS)

        if changes := await self._store.run(unpublished):
            records = {c.id.encode(): c.event.encode() if c.event else None for c in changes}
            await self._publisher.send_batch(Topic.VERDICTS, records)
            await self._store.run(cursors.put, "published", changes[-1].number)
        return len(changes) == _MOST_VERDICTS

    async def _states(self) -> bool:
        records, last, checkpoint = await self._store.run(state_log.unlogged, _MOST_WITH_TEXTS)
        for key in [key for key, value in records.items() if len(value) > Topic.STATE.max_bytes]:
            log.error("too large for the state log, and so left out", id=key.decode())
            del records[key]
        ends = await self._to_state_log.send_batch(Topic.STATE, records)
        is_due = time.monotonic() > self._checkpoint_at + _CHECKPOINT_SECONDS
        if checkpoint and checkpoint != self._checkpoint and is_due:
            ends |= await self._to_state_log.send_batch(
                Topic.STATE, {state_log.CHECKPOINT_KEY: checkpoint}
            )
            self._checkpoint, self._checkpoint_at = checkpoint, time.monotonic()
        if last or ends:
            await self._store.run(state_log.mark_logged, last, ends)
        return not checkpoint

    async def _retries(self) -> bool:
        now = now_ms()
        due = await self._store.run(
            lambda db: scores.present(db, verdicts.due_for_retry(db, now, _MOST_WITH_TEXTS))
        )
        if due:
            again = [
                unrated(score, score.texts).model_copy(update={"retry": score.retry + 1})
                for score in due.values()
            ]
            await self._publisher.send_all(Output(Topic.ENRICHED, each) for each in again)
            await self._store.run(verdicts.mark_retried, list(due), now)
            log.info("trying failed ratings again", count=len(again), id=again[0].id)
        return len(due) == _MOST_WITH_TEXTS
