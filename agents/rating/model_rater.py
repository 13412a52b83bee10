"""Rates a text with a model: in parts, each from the cache or from a checked reply."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import structlog

from agents.llm import metrics
from agents.llm.budget import open_budget
from agents.llm.cache import Cache
from agents.llm.client import open_model_client
from agents.llm.errors import TooLong
from agents.rating.asker import Asker
from agents.rating.caller import CONTEXT_ADVICE, Caller
from agents.rating.chat import Requests
from agents.rating.parts import lowest, split
from agents.rating.protocols import load_protocol
from agents.rating.protocols.base import PROBE, Passage, RatingProtocol
from agents.rating.settings import RatingSettings
from agents.rating.tasks import all_of
from schemas.enriched import EnrichedObject, TextKind
from schemas.errors import UserError
from schemas.rated import RatedText

if TYPE_CHECKING:
    from streams.cluster import Cluster

log = structlog.get_logger()

SPLIT_CHARS = 500
"""A part up to this long is not made smaller, as its halves could not be judged."""
_TOO_LONG = "too long"
"""Cached in place of a reply, so that a replay goes straight to the smaller parts."""


@dataclass
class _Shared:
    """Lets identical inputs share a call. If its maker is cancelled, the next in line makes it."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    content: str | None = None


class ModelRater:
    def __init__(
        self,
        settings: RatingSettings,
        protocol: RatingProtocol,
        requests: Requests,
        asker: Asker,
        cache: Cache,
    ) -> None:
        self.name = f"{settings.model}/{protocol.name}@{protocol.version}"
        self._settings = settings
        self._protocol = protocol
        self._requests = requests
        self._asker = asker
        self._warned = False
        self._cache = cache
        self._in_flight: WeakValueDictionary[bytes, _Shared] = WeakValueDictionary()

    async def rate(self, enriched: EnrichedObject, kind: TextKind) -> RatedText:
        text = enriched.texts[kind][: self._settings.read_chars]
        rated = await self._rate_in_parts(Passage(enriched, kind, text), self._settings.part_chars)
        if rated.status != "rated":
            log.warning(f"text {rated.status}", id=enriched.id, text=kind, reason=rated.note)
        return rated.model_copy(update={"chars_read": len(text)})

    async def _rate_in_parts(self, passage: Passage, size: int) -> RatedText:
        parts = [
            Passage(passage.material, passage.kind, each) for each in split(passage.text, size)
        ]
        return lowest(await all_of([self._rate_part(part) for part in parts]))

    async def _rate_part(self, passage: Passage) -> RatedText:
        rated = await self._rate_whole(passage)
        return rated or await self._rate_in_parts(passage, len(passage.text) * 2 // 3)

    async def _rate_whole(self, passage: Passage) -> RatedText | None:
        """None if the passage is too long for the model."""
        message = self._protocol.message(passage)
        key = self._requests.key(message)
        shared = self._in_flight.setdefault(key, _Shared())
        async with shared.turn:
            if content := shared.content or await self._cache.get(key):
                if content == _TOO_LONG:
                    return None
                with suppress(ValueError):  # a damaged entry is asked for again
                    cached = self._protocol.read(content, passage)
                    metrics.CACHE_LOOKUPS.labels("hit").inc()
                    self._asker.has_worked = True
                    return cached
            metrics.CACHE_LOOKUPS.labels("miss").inc()
            rated, shared.content = await self._ask(message, passage)
            if shared.content:
                await self._cache.put(key, shared.content)
            return rated

    async def _ask(self, message: str, passage: Passage) -> tuple[RatedText | None, str | None]:
        try:
            outcome = await self._asker.ask(message, passage, len(passage.text) > SPLIT_CHARS)
        except TooLong as error:
            if not self._warned:
                log.warning(f"rating in smaller parts. {CONTEXT_ADVICE}", reason=str(error))
                self._warned = True
            return None, _TOO_LONG
        return outcome.rated, outcome.content


@asynccontextmanager
async def open_model_rater(
    settings: RatingSettings, cluster: "Cluster | None"
) -> AsyncIterator[ModelRater]:
    # A copy of the settings with another model, as the shadow has, is not validated.
    if settings.daily_budget is not None and settings.price is None:
        raise UserError(
            f"The daily budget needs the price of {settings.model}: set NEUTRALITY_PRICES."
        )
    protocol = load_protocol(settings)
    metrics.start_series(settings.model)
    async with (
        open_model_client(settings.openai_base_url, settings.openai_api_key) as client,
        open_budget(settings.daily_budget, settings.data_dir, cluster) as budget,
        aclosing(Cache(settings.data_dir / "replies.sqlite", settings.cache_megabytes)) as cache,
    ):
        requests = Requests(settings, protocol)
        patient = cluster is not None
        caller = Caller(settings, client, requests, protocol.message(PROBE), budget, patient)
        asker = Asker(settings.model, protocol, requests, caller, patient)
        yield ModelRater(settings, protocol, requests, asker, cache)
