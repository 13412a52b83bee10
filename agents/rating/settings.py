"""Settings of rating."""

import re
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import (
    Field,
    FilePath,
    JsonValue,
    NonNegativeFloat,
    field_validator,
    model_validator,
)
from pydantic_settings import NoDecode

from agents.llm.settings import ServerKey, ServerUrl
from streams.settings import BaseGroup

DEFAULT_MODEL = "gpt-6-luna"
TOKEN_LIMITS = ("max_completion_tokens", "max_tokens")


class Price(NamedTuple):
    """USD per million tokens, which is also micro-USD per token."""

    input: NonNegativeFloat
    cached: NonNegativeFloat
    output: NonNegativeFloat


KNOWN_PRICES = {DEFAULT_MODEL: Price(0.10, 0.01, 0.50)}


class RatingSettings(BaseGroup):
    openai_api_key: ServerKey = Field(default=None, validation_alias="OPENAI_API_KEY")
    """The key for the model's server. With neither key nor server, the built-in rater is used."""
    openai_base_url: ServerUrl = Field(default="", validation_alias="OPENAI_BASE_URL")
    """An OpenAI-compatible server, such as `http://localhost:11434/v1`. Unset: OpenAI."""
    model: str = DEFAULT_MODEL
    """The model's name on that server."""
    protocol: Literal["compact", "study"] = "compact"
    """How the model is asked. `study` repeats the study, at several times the cost."""
    request_options: dict[str, JsonValue] = {}
    """A JSON object that is merged into each request. Null removes a parameter."""
    rubric_file: FilePath | None = None
    """Your own wording of the rubric. Unset: the shipped file."""
    compact_prompt: FilePath | None = None
    """Your own prompt for the `compact` protocol. Unset: the shipped file."""
    study_prompt: FilePath | None = None
    """Your own prompt for the `study` protocol. Unset: the shipped file."""
    builtin_weights: FilePath | None = None
    """Weights from `neutrality train`, for the built-in rater. Unset: the shipped ones."""
    rating_concurrency: int = Field(default=256, ge=1)
    """The most learning objects that a worker rates at once."""
    model_concurrency: int = Field(default=256, ge=1, le=4096)
    """The most model calls that a worker has in flight. It makes fewer while the server is busy."""
    model_timeout: float = Field(default=120, gt=0)
    """Seconds that a call may take. A time-out doubles it for that call, up to eightfold."""
    part_chars: int = Field(default=6000, ge=1000)
    """A longer text is rated in parts of at most this many characters."""
    read_chars: int = Field(default=100_000, ge=1000)
    """The model reads at most this many characters of a text."""
    cache_megabytes: float = Field(default=1000, ge=0)
    """The size of the cache of replies, past which the oldest go. 0 turns it off."""
    daily_budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """USD per day (UTC) for all workers together. Rating pauses once it is spent."""
    prices: Annotated[dict[str, Price], NoDecode] = {}
    """USD per million tokens, as `model=input/cached/output`, comma-separated. The default model
    has 0.10/0.01/0.50 unless it is named here."""

    @field_validator("request_options")
    @classmethod
    def _check_options(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for name in TOKEN_LIMITS:
            if not isinstance(options.get(name), int | None):
                raise ValueError(f"{name} must be a whole number")
        return options

    @field_validator("prices", mode="before")
    @classmethod
    def _read_prices(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        entries = [
            re.fullmatch(r"(.+)=([\d.]+)/([\d.]+)/([\d.]+)", each)
            for each in value.replace(",", " ").split()
        ]
        if not all(entries):
            raise ValueError("write each price as model=input/cached/output")
        return {entry[1]: entry.groups()[1:] for entry in entries if entry}

    @model_validator(mode="after")
    def _check_budget(self) -> Self:
        if self.uses_model and self.daily_budget is not None and self.price is None:
            raise ValueError(f"a daily budget needs the price of {self.model} in NEUTRALITY_PRICES")
        return self

    @property
    def uses_model(self) -> bool:
        return bool(self.openai_api_key or self.openai_base_url)

    @property
    def price(self) -> Price | None:
        return (KNOWN_PRICES | self.prices).get(self.model)
