"""Works on a stage's records: many at once, in order per id, and acked only when safe."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Generic

import structlog

from schemas.base import explain
from schemas.errors import BadInput, Fault, Outage
from streams import metrics
from streams.progress import Progress
from streams.publisher import Publisher
from streams.records import Record
from streams.retry import Retrier
from streams.stage import E, KeepForReplay, Results, Stage
from streams.topics import Topic

log = structlog.get_logger()
Ack = Callable[[], object]


@dataclass
class _Turn:
    """How far a record has come, for the next one with its id."""

    task: asyncio.Task[None] = field(init=False)
    handled: asyncio.Event = field(default_factory=asyncio.Event)
    topics: list[Topic] = field(default_factory=list)
    """Where its results go."""


class Worker(Generic[E]):
    """For each record:

    1. Decode it. If that fails, it becomes a dead letter.
    2. Wait until the record before it with the same id is handled, and for a free slot.
    3. Handle it, with retries. If it is given up, it becomes a dead letter.
    4. Send the results or the dead letter, and wait until Kafka confirms each.
    5. Ack it, after the record before it. No other path acks, so an error or a cancellation
       cannot lose a record.
    """

    def __init__(self, stage: Stage[E], publisher: Publisher, progress: Progress) -> None:
        self.failure: asyncio.Future[None] = asyncio.Future()
        """Gets the first error that no retry or dead letter answers."""
        self._stage = stage
        self._publisher = publisher
        self._progress = progress
        self._retrier = Retrier()
        self._slots = asyncio.Semaphore(stage.concurrency)
        self._seconds = metrics.STAGE_SECONDS.labels(stage.name)
        self._tasks: set[asyncio.Task[None]] = set()
        self._last_of: dict[str | None, _Turn] = {}
        self._settling = 0

    def submit(self, record: Record, ack: Ack) -> None:
        """Start on a record. This never waits: the caller bounds how many are in hand."""
        turn = _Turn()
        try:
            event = self._stage.decode(record)
        except ValueError as error:
            key, work = None, self._finish(record, None, [KeepForReplay(explain(error))], None, ack)
        else:
            before = self._last_of.get(event.id)
            key, work = event.id, self._process(record, event, turn, before, ack)
        self._last_of[key] = turn
        turn.task = asyncio.create_task(work)
        self._tasks.add(turn.task)
        turn.task.add_done_callback(partial(self._forget, key))

    async def settle(self, seconds: float) -> None:
        """Start nothing more, give running records this long, and cancel what is left."""
        if not self._tasks:
            return
        self._settling += 1
        try:
            _, late = await asyncio.wait(self._tasks, timeout=seconds)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
        finally:
            self._settling -= 1

    async def _process(
        self, record: Record, event: E, turn: _Turn, before: _Turn | None, ack: Ack
    ) -> None:
        try:
            if before:
                await before.handled.wait()
            async with self._slots:
                if self._settling or self.failure.done():
                    return
                structlog.contextvars.bind_contextvars(stage=self._stage.name, id=event.id)
                started = time.monotonic()
                try:
                    results = await self._retrier.call(partial(self._handle, event))
                except BadInput as error:
                    results = [KeepForReplay(str(error))]
            turn.topics = [getattr(each, "topic", Topic.DEAD_LETTERS) for each in results]
            # Results that take the same way cannot overtake each other, and so may travel together.
            if before and before.topics != turn.topics:
                await asyncio.wait([before.task])
        finally:
            turn.handled.set()
        await self._finish(record, event.id, results, before, ack)
        self._seconds.observe(time.monotonic() - started)

    async def _handle(self, event: E) -> Results:
        try:
            return await self._stage.handle(event)
        except (BadInput, Outage, Fault):
            raise
        except Exception as error:
            # Ending the process would let one odd record stop the stream at every start.
            log.exception("unexpected error")
            raise Fault(repr(error)) from error

    async def _finish(
        self, record: Record, id: str | None, results: Results, before: _Turn | None, ack: Ack
    ) -> None:
        dead_letter = partial(record.dead_letter, self._stage.name, object_id=id)
        try:
            for result in results:
                output = dead_letter(result.reason) if isinstance(result, KeepForReplay) else result
                await self._publisher.send(*output)
        except BadInput as error:
            await self._publisher.send(*dead_letter(f"its result cannot be sent: {error}"))
        if before:
            await asyncio.wait([before.task])
            if self.failure.done():
                return
        ack()
        self._progress.finished()

    def _forget(self, key: str | None, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        if key in self._last_of and self._last_of[key].task is task:
            del self._last_of[key]
        if task.cancelled():
            error = None if self._settling else RuntimeError("a record's task was cancelled")
            self._fail(error)
        else:
            self._fail(task.exception())

    def _fail(self, error: BaseException | None) -> None:
        if error and not self.failure.done():
            self.failure.set_exception(error)
