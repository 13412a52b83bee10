"""What an agent gives the runner."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from schemas.base import Event
from streams.records import Output, Record
from streams.topics import Topic

E = TypeVar("E", bound=Event)


class KeepForReplay(NamedTuple):
    """Among a handler's results: also make the input a dead letter, since part of it failed."""

    reason: str


Results = Sequence[Output | KeepForReplay]


@dataclass(frozen=True)
class Stage(Generic[E]):
    """One step from a topic to others.

    `decode` must not block. It raises ValueError for a record that becomes a dead letter.

    `handle` may wait for as long as it needs, and must not block the event loop. Up to
    `concurrency` calls run at once, and calls for one id run in order. It may raise the errors
    of `schemas.errors`; any other error counts as a Fault. Its results are sent in order, each
    confirmed before the next. A return does not promise that the record will not come again, and
    a call may be cancelled, so its effects must be idempotent.
    """

    name: str
    topic: Topic
    decode: Callable[[Record], E]
    handle: Callable[[E], Awaitable[Results]]
    concurrency: int
