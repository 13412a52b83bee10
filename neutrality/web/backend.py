"""What the page and the API work with: the store for reading, and Kafka for writing."""

import asyncio
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, NamedTuple, TypeVar

import structlog
from fastapi import Depends, Request

from agents.evaluation import reader
from agents.evaluation.reader import Database
from neutrality.settings import Settings
from neutrality.web.access import Access
from neutrality.web.problems import Problem
from schemas.errors import BadInput, UserError
from streams.publisher import Publisher
from streams.records import Output

T = TypeVar("T")

log = structlog.get_logger()


class Receipt(NamedTuple):
    """A score from the page that Kafka has."""

    code: str
    """Stands for it in the next page's address. A made-up code confirms nothing."""
    id: str
    rated_at: int
    title: str
    score: int
    link: str
    """To the page on which it was given."""


@dataclass
class Backend:
    settings: Settings
    publisher: Publisher
    has_caught_up: Callable[[], bool] = reader.has_caught_up
    publish_seconds: float = 10
    receipts: deque[Receipt] = field(default_factory=lambda: deque(maxlen=500))

    @cached_property
    def access(self) -> Access:
        return Access(self.settings)

    async def read(self, ask: Callable[[Database], T]) -> T:
        """Ask the store, off the event loop. Raises Problem."""

        def answer() -> T:
            with reader.reading(self.settings.data_dir) as db:
                return ask(db)

        # Half a store would show old texts, and items that editors have long decided.
        if not self.has_caught_up():
            raise Problem(503, "catching_up")
        try:
            return await asyncio.to_thread(answer)
        except (UserError, sqlite3.DatabaseError) as error:
            log.warning("cannot read the store", reason=str(error))
            raise Problem(503, "catching_up") from error

    async def publish(self, outputs: Iterable[Output]) -> None:
        """Returns once Kafka has them all. Raises Problem."""
        try:
            async with asyncio.timeout(self.publish_seconds):
                await self.publisher.send_all(outputs)
        except TimeoutError:
            raise Problem(504, "not_confirmed", f"{self.publish_seconds:g}") from None
        except BadInput as error:  # the operator has given the topic a lower limit than ours
            raise Problem(413, "invalid", error) from error

    def just_scored(self, db: Database) -> set[str]:
        """The ids that were scored on the page, which the store does not know yet."""
        return reader.not_yet_stored(db, [(each.id, each.rated_at) for each in [*self.receipts]])


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


TheBackend = Annotated[Backend, Depends(_backend)]
