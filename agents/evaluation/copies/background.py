"""The work that no alert waits for: indexing decided objects, and fetching embeddings."""

import asyncio
import time
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

import structlog

from agents.evaluation.copies import decided
from agents.evaluation.store.writer import Writer
from agents.similarity.settings import GroupingSettings
from agents.similarity.vectors import Dense
from schemas.errors import BadInput, Fault, Outage
from streams.retry import Retrier
from streams.tasks import until_first

if TYPE_CHECKING:
    from agents.similarity.embeddings import Embed

_IDLE_SECONDS = 0.5

log = structlog.get_logger()


async def keep_indexed(store: Writer, settings: GroupingSettings) -> None:
    """Runs until cancelled."""
    if settings.embeddings_url:
        await until_first(_index_words(store), _fetch_embeddings(store, settings))
    else:
        await _index_words(store)


async def _index_words(store: Writer) -> None:
    while True:
        started = time.monotonic()
        has_more = await store.run(decided.index_some)
        # Four fifths of the store's time stay free for the records.
        await asyncio.sleep(4 * (time.monotonic() - started) if has_more else _IDLE_SECONDS)


async def _fetch_embeddings(store: Writer, settings: GroupingSettings) -> None:
    await asyncio.to_thread(import_module, "agents.llm.client")  # it would hold up the loop
    from agents.similarity.embeddings import MOST_TEXTS, open_embedder

    async with open_embedder(settings) as embed:
        while True:
            documents = await store.run(decided.without_embedding, MOST_TEXTS)
            if not documents:
                await asyncio.sleep(_IDLE_SECONDS)
                continue
            found = await _embed_or_skip(embed, [each.body for each in documents.values()])
            vectors = list(zip(documents, documents.values(), found, strict=True))
            await store.run(decided.add_embeddings, vectors)


async def _embed_or_skip(embed: "Embed", texts: list[str]) -> list[Dense | None]:
    """Waits out an outage. A text that fails again after a harmless one has passed gets None."""

    async def attempt() -> list[Dense | None]:
        with suppress(Fault, BadInput):
            return [*await embed(texts)]
        try:
            await embed(["Ein Satz."])
        except (Fault, BadInput) as error:
            raise Outage(f"no embeddings: {error}") from error
        return [await alone(text) for text in texts]

    async def alone(text: str) -> Dense | None:
        try:
            return (await embed([text]))[0]
        except (Fault, BadInput) as error:
            log.warning("a text gets no embedding", reason=str(error))
            return None

    return await Retrier().call(attempt)
