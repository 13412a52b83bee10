"""Embeddings from an OpenAI-compatible server. It imports the model client, which is slow."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from itertools import accumulate

import numpy as np

from agents.llm.client import open_model_client
from agents.similarity.metrics import EMBEDDING_CALLS, EMBEDDING_ERRORS
from agents.similarity.settings import GroupingSettings
from agents.similarity.vectors import Dense
from schemas.base import Model
from schemas.errors import Fault

Embed = Callable[[Sequence[str]], Awaitable[list[Dense]]]
"""One call with no retry, for up to `MOST_TEXTS` texts. Raises Outage, Fault or BadInput."""

MOST_TEXTS = 16
_PART_CHARS = 1000
_MOST_PARTS = 8
_TIMEOUT_SECONDS = 120


class _Embedding(Model):
    index: int
    embedding: list[float]


class _Reply(Model):
    data: list[_Embedding]


@asynccontextmanager
async def open_embedder(settings: GroupingSettings) -> AsyncIterator[Embed]:
    async with open_model_client(settings.embeddings_url, settings.embeddings_key) as client:

        async def embed(texts: Sequence[str]) -> list[Dense]:
            EMBEDDING_CALLS.inc()
            with EMBEDDING_ERRORS.count_exceptions(Exception):
                return await ask(texts)

        async def ask(texts: Sequence[str]) -> list[Dense]:
            # Small models read only a text's start, so its vector is the mean of its parts'.
            parts = [_parts(text) for text in texts]
            inputs = [part for each in parts for part in each]
            body = json.dumps({"model": settings.embeddings_model, "input": inputs}).encode()
            reply = await client.post("/embeddings", body, _Reply, _TIMEOUT_SECONDS)
            rows = [each.embedding for each in sorted(reply.data, key=lambda each: each.index)]
            if len(rows) != len(inputs) or len(set(map(len, rows))) != 1 or not all(map(any, rows)):
                raise Fault("the embeddings server did not give one vector for each text")
            starts = [0, *accumulate(map(len, parts[:-1]))]
            sums = np.add.reduceat(np.array(rows, np.float32), starts)
            return list(sums / np.linalg.norm(sums, axis=1, keepdims=True))

        yield embed


def _parts(text: str) -> list[str]:
    """Of about equal length. Servers refuse an empty input."""
    text = " ".join(text.split())[: _PART_CHARS * _MOST_PARTS] or "-"
    count = -(-len(text) // _PART_CHARS)
    return [text[len(text) * n // count : len(text) * (n + 1) // count] for n in range(count)]
