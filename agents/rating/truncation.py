"""Notices that a server has silently cut a prompt.

Such a server counts only the tokens that it kept. Tokenizers differ too much for one count to
prove that, so a doubtful prompt is sent again with more text: if the count stays, it was cut.
"""

import asyncio
from collections.abc import Awaitable, Callable

from agents.rating.protocols.base import PROBE, Passage

SMALLEST_CONTEXT = 2000
MOST_BYTES_PER_TOKEN = 5.5
"""German prose has fewer with the tokenizers in use."""
SHORT_CHARS = 200
_PADDING = f"{PROBE.text} " * 8
_TOLERANCE = 16
"""In tokens, and far fewer than the padding has."""


def fills_context(tokens: int) -> bool:
    """Whether this is a usual size of a context or of half of one, give or take a few marks."""
    return tokens > 1000 and (tokens + 2) % 1024 < 8


class TruncationCheck:
    def __init__(self, count: Callable[[Passage], Awaitable[int | None]]) -> None:
        """`count` makes a call, and gives the prompt's tokens as the server reports them."""
        self._count = count
        self._turn = asyncio.Lock()
        self._cut_to: set[int] = set()
        self._whole_tokens = self._whole_bytes = 0
        self._short_tokens: int | None = None

    async def was_cut(self, passage: Passage, size: int, tokens: int) -> bool:
        """For a prompt of `size` bytes, for which the server reported `tokens`."""
        if len(passage.text) < SHORT_CHARS:
            self._short_tokens = tokens
        if not self._is_doubtful(size, tokens):
            return False
        async with self._turn:
            if tokens in self._cut_to:
                return True
            return self._is_doubtful(size, tokens) and await self._try_longer(passage, size, tokens)

    def _is_doubtful(self, size: int, tokens: int) -> bool:
        if tokens in self._cut_to or fills_context(tokens):
            return True
        if tokens < self._whole_tokens and size <= self._whole_bytes:
            return False
        return tokens >= SMALLEST_CONTEXT or size > tokens * MOST_BYTES_PER_TOKEN

    async def _try_longer(self, passage: Passage, size: int, tokens: int) -> bool:
        if not fills_context(tokens):
            self._short_tokens = self._short_tokens or await self._count(PROBE)
            if tokens == self._short_tokens:  # some gateways report one number for all
                return False
        longer = await self._count(passage._replace(text=_PADDING + passage.text))
        if not longer:
            return False
        if abs(longer - tokens) <= _TOLERANCE:
            self._cut_to.add(tokens)
            return True
        self._whole_tokens = max(self._whole_tokens, tokens + 1, longer - _TOLERANCE)
        self._whole_bytes = max(self._whole_bytes, size + len(_PADDING) // 2)
        return False
