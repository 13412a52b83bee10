"""A reply of the chat completions API, in the shapes that servers give it."""

from typing import Annotated, Any, Self

from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    Field,
    GetPydanticSchema,
    model_validator,
)
from pydantic_core import core_schema, to_json

from agents.llm.errors import Refusal
from agents.rating.content import unwrap
from agents.rating.settings import Price

CACHE_WRITE_FACTOR = 1.25
"""OpenAI's price for a token that it writes to its prefix cache, against the input price."""
_FILTERED = {
    "content_filter",
    "content_filtered",
    "guardrail_intervened",
    "refusal",
    "safety",
    "sensitive",
    "prohibited_content",
    "blocklist",
}
_AT_LIMIT = {"length", "max_tokens", "model_length", "model_context_window_exceeded"}
_UNFINISHED = _AT_LIMIT | {"abort", "error", "network_error", "insufficient_system_resource"}

_OR_NONE = GetPydanticSchema(
    lambda source, handler: core_schema.with_default_schema(
        handler(source), default=None, on_error="default"
    )
)
"""For a field that must not spoil a reply, whatever it holds."""
Count = Annotated[int | None, Field(ge=0, lt=10**9), _OR_NONE]
Text = Annotated[str | None, _OR_NONE]


def _at(*paths: str) -> Any:
    """A field that servers keep in one of several places."""
    aliases = (AliasPath(*path.split(".")) for path in paths)
    return Field(default=None, validation_alias=AliasChoices(*aliases))


class Usage(BaseModel):
    prompt: Count = _at("prompt_tokens", "input_tokens")
    completion: Count = _at("completion_tokens", "output_tokens")
    total: Count = _at("total_tokens")
    reasoning: Count = _at("completion_tokens_details.reasoning_tokens", "reasoning_tokens")
    cached: Count = _at("prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens")
    cache_writes: Count = _at("prompt_tokens_details.cache_write_tokens")

    @property
    def output(self) -> int:
        """Thinking included, which OpenAI counts in `completion_tokens` and others beside it."""
        visible, reasoning = self.completion or 0, self.reasoning or 0
        rest = self.total - self.prompt if self.total and self.prompt else 0
        return max(rest, visible + reasoning if reasoning > visible else visible)

    @property
    def tokens(self) -> dict[str, int]:
        """By the fields of `Price`."""
        prompt = self.prompt or 0
        cached = min(self.cached or 0, prompt)
        return {"input": prompt - cached, "cached": cached, "output": self.output}

    def cost(self, price: Price) -> float:
        """In micro-USD."""
        surcharge = (self.cache_writes or 0) * price.input * (CACHE_WRITE_FACTOR - 1)
        return surcharge + float(sum(n * getattr(price, kind) for kind, n in self.tokens.items()))


class _Choice(BaseModel):
    content: Any = _at("message.content")
    refusal: Text = _at("message.refusal")
    reasoning: Text = _at("message.reasoning")
    reasoning_content: Text = _at("message.reasoning_content")
    # LiteLLM enforces a schema through a tool where the provider has no other way.
    arguments: Text = Field(
        default=None,
        validation_alias=AliasPath("message", "tool_calls", 0, "function", "arguments"),
    )
    finish_reason: Text = None
    native_finish_reason: Text = None
    error: Any = None

    @property
    def endings(self) -> set[str]:
        return {(self.finish_reason or "").lower(), (self.native_finish_reason or "").lower()}

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        if isinstance(self.content, dict) and "type" not in self.content:
            return to_json(self.content).decode()
        return self.parts("text", "text") or self.parts("output_text", "text")

    def parts(self, kind: str, field: str) -> str:
        parts = self.content if isinstance(self.content, list) else [self.content]
        return "".join(
            str(part.get(field) or "")
            for part in parts
            if isinstance(part, dict) and part.get("type", "text") == kind
        )


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Annotated[Usage | None, _OR_NONE] = None
    error: Any = None

    @model_validator(mode="after")
    def _check_for_error(self) -> Self:
        """The client translates the body of a reply that is not valid."""
        choice = self.choices[0]
        if (self.error or choice.error) and not (choice.content and "stop" in choice.endings):
            raise ValueError("the reply reports an error")
        return self

    @property
    def at_limit(self) -> bool:
        return not _AT_LIMIT.isdisjoint(self.choices[0].endings)

    @property
    def thought_to_limit(self) -> bool:
        """Whether thinking took the room for the answer. Some servers show nothing of it."""
        if not self.at_limit:
            return False
        choice, usage = self.choices[0], self.usage
        return bool(
            choice.reasoning
            or choice.reasoning_content
            or not choice.text.lstrip().startswith(("{", "`"))
            or (usage and (usage.reasoning or usage.output > (usage.completion or 0)))
            or choice.parts("thinking", "thinking")
        )

    def whole_content(self) -> str:
        """The model's JSON. Raises Refusal, or ValueError if the model did not finish."""
        choice = self.choices[0]
        if refusal := choice.refusal or choice.parts("refusal", "refusal"):
            raise Refusal(f"the model refused: {refusal}")
        endings = choice.endings
        if endings & _FILTERED:
            raise Refusal("the provider's content filter stopped the reply")
        if endings & _UNFINISHED:
            if self.thought_to_limit:
                raise ValueError("thinking used up the token limit")
            raise ValueError("the reply was cut off")
        # vLLM takes all for thinking if the schema kept the model from ending its thoughts.
        elsewhere = choice.arguments or choice.reasoning_content or choice.reasoning or ""
        return unwrap(choice.text.strip() or elsewhere)
