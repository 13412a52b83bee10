"""Requests and replies of the chat completions API."""

import hashlib
import re
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, NonNegativeInt
from pydantic_core import to_json

from agents.llm.errors import Refusal
from agents.rating.protocols.base import RatingProtocol
from agents.rating.settings import TOKEN_LIMITS, Price, RatingSettings

CACHE_WRITE_FACTOR = 1.25
"""OpenAI's price for a token that it writes to its prefix cache, against the input price."""
_EXPLICIT = {"mode": "explicit"}


class Request(NamedTuple):
    body: bytes
    max_tokens: int

    def most_cost(self, price: Price) -> float:
        """In micro-USD. No token is shorter than a byte."""
        dearest = max(price.input * CACHE_WRITE_FACTOR, price.cached)
        return len(self.body) * dearest + self.max_tokens * price.output


class Requests:
    """Builds requests. All but the last message is fixed, so that prefix caches hit."""

    def __init__(self, settings: RatingSettings, protocol: RatingProtocol) -> None:
        self._first = _parameters(settings, protocol, again=False)
        self._again = _parameters(settings, protocol, again=True)
        marked = {"type": "text", "text": protocol.system, "prompt_cache_breakpoint": _EXPLICIT}
        content = [marked] if "prompt_cache_options" in self._first else protocol.system
        self._system = {"role": "system", "content": content}
        self._usual_limit = protocol.max_tokens
        # The address counts, since some servers answer with their one model to any name.
        self._fixed = hashlib.sha256(to_json([settings.openai_base_url, self._first, self._system]))

    def build(self, message: str, again: bool = False) -> Request:
        parameters = self._again if again else self._first
        messages = [self._system, {"role": "user", "content": message}]
        limit = max((parameters.get(name, 0) for name in TOKEN_LIMITS), default=0)
        return Request(to_json(parameters | {"messages": messages}), limit or self._usual_limit)

    def key(self, message: str) -> bytes:
        """The same for the same server, model, parameters, prompt and message."""
        digest = self._fixed.copy()
        digest.update(message.encode())
        return digest.digest()


def _parameters(settings: RatingSettings, protocol: RatingProtocol, again: bool) -> dict[str, Any]:
    """Asking `again` allows a longer reply, and some chance of a different one."""
    limit = protocol.max_tokens * (2 if again else 1)
    schema = {"name": protocol.name, "strict": True, "schema": protocol.schema}
    parameters: dict[str, Any] = {
        "model": settings.model,
        "temperature": 0.4 if again else 0,
        "response_format": {"type": "json_schema", "json_schema": schema},
    }
    # OpenAI's newer models reject `max_tokens`, and Ollama knows nothing else.
    if re.match(r"gpt-\d|o\d", settings.model):
        parameters |= {"max_completion_tokens": limit, "store": False}
    else:
        parameters["max_tokens"] = limit
    if re.match(r"gpt-(?:5\.|[6-9])", settings.model):
        parameters["reasoning_effort"] = "none"
    # From 5.6 on, OpenAI would cache each whole request, at a surcharge, and not the fixed part.
    at_openai = re.match(r"$|https://[\w.]*api\.openai\.com/", settings.openai_base_url)
    if at_openai and re.match(r"gpt-(?:5\.[6-9]|[6-9])", settings.model):
        parameters |= {"prompt_cache_options": _EXPLICIT, "prompt_cache_key": protocol.version}
    parameters |= settings.request_options
    return {name: value for name, value in parameters.items() if value is not None}


class _PromptDetails(BaseModel):
    cached_tokens: NonNegativeInt | None = None
    cache_write_tokens: NonNegativeInt | None = None


class Usage(BaseModel):
    prompt_tokens: NonNegativeInt = 0
    completion_tokens: NonNegativeInt = 0
    prompt_tokens_details: _PromptDetails | None = None

    @property
    def tokens(self) -> dict[str, int]:
        """By the fields of `Price`."""
        details = self.prompt_tokens_details or _PromptDetails()
        cached = min(details.cached_tokens or 0, self.prompt_tokens)
        fresh = self.prompt_tokens - cached
        return {"input": fresh, "cached": cached, "output": self.completion_tokens}

    def cost(self, price: Price) -> float:
        """In micro-USD."""
        details = self.prompt_tokens_details or _PromptDetails()
        surcharge = (details.cache_write_tokens or 0) * price.input * (CACHE_WRITE_FACTOR - 1)
        return surcharge + float(sum(n * getattr(price, kind) for kind, n in self.tokens.items()))


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Usage | None = None

    def whole_content(self) -> str:
        """Raises Refusal, or ValueError if the model did not finish."""
        choice = self.choices[0]
        if choice.message.refusal:
            raise Refusal(f"the model refused: {choice.message.refusal}")
        if choice.finish_reason == "content_filter":
            raise Refusal("the provider's content filter stopped the reply")
        if choice.finish_reason in ("length", "abort", "error"):
            raise ValueError("the reply was cut off")
        return choice.message.content or ""
