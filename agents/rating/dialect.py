"""The parameters of a request: a first guess, and what the server's answers have changed in it."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from agents.llm.errors import ContextExceeded, Rejected
from agents.rating.protocols.base import RatingProtocol
from agents.rating.settings import TOKEN_LIMITS, RatingSettings

EXPLICIT_CACHE = {"mode": "explicit"}
ROOMS = (0, 2048, 4096, 8192, 16384)
"""Tokens that are added to the limit, step by step, for a model that cannot stop thinking."""
_NO_THINKING = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
_NEXT_EFFORT = {"none": "minimal", "minimal": "low"}
_MENTIONS = {
    "max_tokens": r"max_tokens",
    "max_completion_tokens": r"max_completion_tokens",
    "temperature": r"temperature",
    "store": r"\bstore\b",
    "reasoning_effort": r"reasoning.effort",
    "chat_template_kwargs": r"chat.template|enable_thinking",
    "prompt_cache_options": r"prompt_cache_(?:options|breakpoint)",
    "prompt_cache_key": r"prompt_cache_key",
    "response_format": r"response.format|json.(?:schema|object|mode)|structured.output|grammar",
    "system": r"system (?:role|message)|support 'system'|developer instruction|must alternate",
}
_TOO_LARGE = re.compile(r"too large|at most|less than|maximum|range|exceed")


def first_guess(settings: RatingSettings, protocol: RatingProtocol) -> dict[str, Any]:
    """Cached replies are found by these, so a change here would have all texts paid for again."""
    schema = {"name": protocol.name, "strict": True, "schema": protocol.schema}
    parameters: dict[str, Any] = {
        "model": settings.model,
        "temperature": 0,
        "response_format": {"type": "json_schema", "json_schema": schema},
    }
    # OpenAI's newer models reject `max_tokens`, and Ollama knows nothing else.
    if re.match(r"gpt-\d|o\d", settings.model):
        parameters |= {"max_completion_tokens": protocol.max_tokens, "store": False}
    else:
        parameters["max_tokens"] = protocol.max_tokens
    if re.match(r"gpt-(?:5\.|[6-9])", settings.model):
        parameters["reasoning_effort"] = "none"
    # From 5.6 on, OpenAI would cache each whole request, at a surcharge, and not the fixed part.
    at_openai = re.match(r"$|https://[\w.]*api\.openai\.com/", settings.openai_base_url)
    if at_openai and re.match(r"gpt-(?:5\.[6-9]|[6-9])", settings.model):
        parameters |= {"prompt_cache_options": EXPLICIT_CACHE, "prompt_cache_key": protocol.version}
    return parameters


@dataclass(frozen=True)
class Dialect:
    """How one server is asked. Each change gives a new one, and there are only so many."""

    own: dict[str, Any]
    """The parameters that we chose."""
    options: dict[str, Any]
    """The operator's, which override ours and are never changed."""
    refused: frozenset[str] = frozenset()
    """What is not tried again: parameters, `system` for that role, and `room` for more of it."""
    added: str | None = None
    """The parameter that was last added to turn thinking off."""
    room: int = 0
    """An index of ROOMS."""

    def parameters(self, again: bool = False) -> dict[str, Any]:
        """Asking `again` allows a longer reply, and some chance of a different one."""
        own = {name: value for name, value in self.own.items() if name not in self.refused}
        if again and "temperature" in own:
            own["temperature"] = 0.4
        for name in own.keys() & TOKEN_LIMITS:
            own[name] = own[name] * (2 if again else 1) + ROOMS[self.room]
        return {name: value for name, value in (own | self.options).items() if value is not None}

    def after_thinking(self) -> Self | None:
        """The next thing to try when thinking has used up the token limit."""
        if not self.options.keys() & {*_NO_THINKING, "reasoning", "thinking"}:
            for name, value in _NO_THINKING.items():
                if name not in self.own:
                    # OpenAI takes a temperature again once reasoning is off.
                    refused = self.refused - {"temperature"}
                    return replace(self, own=self.own | {name: value}, refused=refused, added=name)
        if self._operator_sets_limit or "room" in self.refused or self.room + 1 == len(ROOMS):
            return None
        return replace(self, room=self.room + 1)

    def after_rejection(self, error: Rejected) -> Self | None:
        """The next thing to try when the server has rejected a harmless request."""
        if isinstance(error, ContextExceeded):
            return self._with_less_room()
        if error.status not in (400, 422):
            return None
        sent = self.parameters()
        name = self._blamed(error.words, sent)
        if name in TOKEN_LIMITS:
            too_large = _TOO_LARGE.search(error.words)
            return self._with_less_room() if too_large else self._with_other_limit(name)
        if name is None or name in self.options:
            return None
        if name == "reasoning_effort" and sent[name] in _NEXT_EFFORT:
            return replace(self, own=self.own | {name: _NEXT_EFFORT[sent[name]]})
        if name == "response_format" and sent[name]["type"] == "json_schema":
            return replace(self, own=self.own | {name: {"type": "json_object"}})
        return replace(self, refused=self.refused | {name})

    def _blamed(self, words: str, sent: dict[str, Any]) -> str | None:
        """The first parameter that an error names. Later ones are advice."""
        named = {
            found.start(): name
            for name in {*sent, "system"} - (self.refused - self.options.keys())
            if name != "model"
            and (found := re.search(_MENTIONS.get(name, rf"\b{re.escape(name)}\b"), words))
        }
        if named:
            return named[min(named)]
        # Servers have many ways to say that a model must think, or cannot.
        suspect = self.added or (
            "reasoning_effort" if re.search("thinking|reasoning", words) else None
        )
        return suspect if suspect in sent else None

    @property
    def _operator_sets_limit(self) -> bool:
        return any(self.options.get(name) for name in TOKEN_LIMITS)

    def _with_less_room(self) -> Self | None:
        if not self.room:
            return None
        return replace(self, room=self.room - 1, refused=self.refused | {"room"})

    def _with_other_limit(self, name: str) -> Self | None:
        """Never without one, since the budget counts on it."""
        [other] = set(TOKEN_LIMITS) - {name}
        if name in self.options or other in self.refused:
            return None
        return replace(self, own=self.own | {other: self.own[name]}, refused=self.refused | {name})
