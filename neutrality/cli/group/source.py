"""The file's rows, and the vectors of its texts."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from agents.similarity.document import Document
from agents.similarity.settings import GroupingSettings
from agents.similarity.vectors import Dense
from neutrality.files.objects import HEADER_HINTS
from neutrality.files.problems import Problems
from neutrality.files.row import Row, list_columns
from neutrality.files.rows import read_rows
from schemas.errors import BadInput, Fault, Outage, UserError
from streams.retry import Retrier

EMBEDDINGS_THRESHOLD = 0.95
PAIR_COLUMNS = ("text_a", "text_b")
_CALLS_AT_ONCE = 4


def open_rows(path: Path, problems: Problems) -> tuple[Iterator[Row], bool]:
    """The rows, and whether they are labelled pairs. Raises UserError."""
    rows = read_rows(path, problems, hints={*HEADER_HINTS, *PAIR_COLUMNS})
    first = next(rows)
    are_pairs = any(map(first.has, PAIR_COLUMNS))
    is_whole = all(map(first.has, PAIR_COLUMNS)) and (first.has("label") or first.has("score"))
    if are_pairs and first.in_table and not is_whole:
        raise UserError(
            "Pairs need the columns text_a, text_b, and label or score. "
            f"{first.place.file} has: {list_columns(first.fields)}."
        )
    return chain([first], rows), are_pairs


def criterion(settings: GroupingSettings) -> dict[str, object]:
    """A similarity means something only together with its vectors."""
    return {"vectors": settings.embeddings_model or "lexical", "threshold": settings.copy_threshold}


def with_vectors(documents: Sequence[Document], settings: GroupingSettings) -> list[Document]:
    """Adds embeddings if a server is set. Raises UserError if it gives none."""
    if not settings.embeddings_url:
        return list(documents)
    texts = list(dict.fromkeys(each.body for each in documents))
    found = asyncio.run(_embed_all(texts, settings))
    return [replace(each, embedding=found[each.body]) for each in documents]


async def _embed_all(texts: list[str], settings: GroupingSettings) -> dict[str, Dense]:
    from agents.llm.errors import Busy
    from agents.similarity.embeddings import MOST_TEXTS, open_embedder

    found: dict[str, Dense] = {}
    batches = (texts[at : at + MOST_TEXTS] for at in range(0, len(texts), MOST_TEXTS))

    async def attempt(batch: list[str]) -> None:
        try:
            found.update(zip(batch, await embed(batch), strict=True))
        except Busy:
            raise
        except (Outage, Fault, BadInput) as error:
            raise UserError(f"No embeddings from {settings.embeddings_url}: {error}.") from error

    async def work() -> None:
        for batch in batches:
            await Retrier().call(partial(attempt, batch))

    async with open_embedder(settings) as embed:
        await asyncio.gather(*(work() for _ in range(_CALLS_AT_ONCE)))
    return found
