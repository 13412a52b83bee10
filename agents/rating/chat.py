"""Requests of the chat completions API."""

import hashlib
from typing import Any, NamedTuple

import structlog
from pydantic_core import to_json

from agents.rating.completion import CACHE_WRITE_FACTOR
from agents.rating.dialect import EXPLICIT_CACHE, Dialect, first_guess
from agents.rating.protocols.base import RatingProtocol
from agents.rating.settings import TOKEN_LIMITS, Price, RatingSettings

log = structlog.get_logger()

_END = b'"}]}'
"""What follows the last message's text in a body."""


class Request(NamedTuple):
    body: bytes
    max_tokens: int
    dialect: Dialect

    def most_cost(self, price: Price, output: int = 0) -> float:
        """In micro-USD, for a reply of at least `output` tokens. No token is under a byte."""
        dearest = max(price.input * CACHE_WRITE_FACTOR, price.cached)
        return len(self.body) * dearest + max(self.max_tokens, output) * price.output


class Requests:
    """Builds requests. All but the last message is fixed, so that prefix caches hit."""

    def __init__(self, settings: RatingSettings, protocol: RatingProtocol) -> None:
        self._protocol = protocol
        self.first_dialect = Dialect(first_guess(settings, protocol), settings.request_options)
        self._use(self.first_dialect)
        first = self.first_dialect.parameters()
        # The address counts, since some servers answer with their one model to any name.
        self._fixed = hashlib.sha256(
            to_json([settings.openai_base_url, first, self._system(first)])
        )

    def build(self, message: str, again: bool = False) -> Request:
        start, limit = self._starts[again]
        return Request(start + to_json(message)[1:-1] + _END, limit, self.dialect)

    def key(self, message: str) -> bytes:
        """The same for the same server, model, options, prompt and message, in any dialect."""
        digest = self._fixed.copy()
        digest.update(message.encode())
        return digest.digest()

    def adapt(self, failed: Request, better: Dialect | None, reason: str) -> bool:
        """Whether a new request differs from `failed`. One failure of each dialect counts."""
        if failed.dialect is self.dialect and better and better is not self.dialect:
            self._use(better)
            shown = {name: str(value)[:40] for name, value in better.parameters().items()}
            log.info("asking the model in another way", reason=reason, parameters=shown)
        return failed.dialect is not self.dialect

    def _use(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._starts = [self._start(dialect.parameters(again)) for again in (False, True)]

    def _start(self, parameters: dict[str, Any]) -> tuple[bytes, int]:
        """A body up to the last message's text, and its token limit."""
        if "system" in self.dialect.refused:
            messages = [{"role": "user", "content": f"{self._protocol.system}\n\n"}]
        else:
            messages = [self._system(parameters), {"role": "user", "content": ""}]
        parameters.pop("messages", None)
        limit = max(parameters.get(name, 0) for name in TOKEN_LIMITS)
        body = to_json(parameters | {"messages": messages})
        return body.removesuffix(_END), limit or self._protocol.max_tokens

    def _system(self, parameters: dict[str, Any]) -> dict[str, Any]:
        text = self._protocol.system
        marked = {"type": "text", "text": text, "prompt_cache_breakpoint": EXPLICIT_CACHE}
        content = [marked] if "prompt_cache_options" in parameters else text
        return {"role": "system", "content": content}
