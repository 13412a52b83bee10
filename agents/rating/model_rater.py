"""Rates a text with a model: in parts, each from the cache or from a checked reply."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal
from weakref import WeakValueDictionary

import structlog

from agents.llm import metrics
from agents.llm.budget import open_budget
from agents.llm.cache import Cache
from agents.llm.client import open_model_client
from agents.llm.errors import Refusal
from agents.rating.caller import Caller
from agents.rating.chat import Requests
from agents.rating.parts import lowest, split
from agents.rating.protocols import load_protocol
from agents.rating.protocols.base import Passage, RatingProtocol
from agents.rating.settings import RatingSettings
from agents.rating.tasks import all_of
from schemas.base import explain
from schemas.enriched import EnrichedObject, Material, TextKind
from schemas.errors import BadInput, UserError
from schemas.rated import RatedText

if TYPE_CHECKING:
    from streams.cluster import Cluster

log = structlog.get_logger()

TRIES = 3
"""Replies that are asked for before a text counts as refused or failed."""
PROBE = Passage(
    Material(id="probe"),
    "description",
    "Ein Dreieck hat drei Seiten, und die Summe seiner Innenwinkel beträgt 180 Grad.",
)
"""A text that any working server rates."""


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
        caller: Caller,
        cache: Cache,
    ) -> None:
        self.name = f"{settings.model}/{protocol.name}@{protocol.version}"
        self._settings = settings
        self._protocol = protocol
        self._requests = requests
        self._caller = caller
        self._cache = cache
        self._in_flight: WeakValueDictionary[bytes, _Shared] = WeakValueDictionary()

    async def rate(self, enriched: EnrichedObject, kind: TextKind) -> RatedText:
        text = enriched.texts[kind][: self._settings.read_chars]
        parts = [Passage(enriched, kind, each) for each in split(text, self._settings.part_chars)]
        rated = lowest(await all_of([self._rate_part(part) for part in parts]))
        if rated.status != "rated":
            log.warning(f"text {rated.status}", id=enriched.id, text=kind, reason=rated.note)
        return rated.model_copy(update={"chars_read": len(text)})

    async def _rate_part(self, passage: Passage) -> RatedText:
        message = self._protocol.message(passage)
        key = self._requests.key(message)
        shared = self._in_flight.setdefault(key, _Shared())
        async with shared.turn:
            if content := shared.content or await self._cache.get(key):
                with suppress(ValueError):  # a damaged entry is asked for again
                    rated = self._protocol.read(content, passage)
                    metrics.CACHE_LOOKUPS.labels("hit").inc()
                    return rated
            metrics.CACHE_LOOKUPS.labels("miss").inc()
            rated, shared.content = await self._ask(message, passage)
            if shared.content:
                await self._cache.put(key, shared.content)
            return rated

    async def _ask(self, message: str, passage: Passage) -> tuple[RatedText, str | None]:
        """The rating, and the reply if it is whole. One refusal outweighs other failures."""
        refusal = problem = ""
        for attempt in range(TRIES):
            try:
                completion = await self._caller.call(self._requests.build(message, attempt > 0))
                content = completion.whole_content()
                return self._protocol.read(content, passage), content
            except Refusal as error:
                metrics.MODEL_ERRORS.labels(self._settings.model, "refused").inc()
                refusal = str(error)
            except ValueError as error:
                metrics.MODEL_ERRORS.labels(self._settings.model, "unusable").inc()
                problem = f"no usable reply in {TRIES} tries: {explain(error)}"
            except BadInput as error:
                problem = str(error)
                break
        status: Literal["refused", "failed"] = "refused" if refusal else "failed"
        return RatedText(status=status, note=(refusal or problem)[:500]), None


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
        probe = requests.build(protocol.message(PROBE))
        caller = Caller(settings, client, probe, budget, patient=cluster is not None)
        yield ModelRater(settings, protocol, requests, caller, cache)
