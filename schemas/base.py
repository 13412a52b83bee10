"""What all events share: the base model, ids and times."""

import time
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationError,
)

DAY_MS = 86_400_000
MOST_EXACT_DIGITS = 15
"""Of a whole number that has been a float, or a number in a spreadsheet."""


def id_of_number(value: object) -> object:
    """pandas writes the id 101 as 101.0. Raises ValueError if that has cost digits."""
    if not (isinstance(value, float) and value.is_integer()):
        return value
    if abs(value) >= 10**MOST_EXACT_DIGITS:
        raise ValueError(f"the id {value} may have lost digits: write it in quotation marks")
    return int(value)


Id = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=500, pattern=r"^[^\x00-\x1f]*$"
    ),
    BeforeValidator(id_of_number),
]
Time = Annotated[datetime, AfterValidator(lambda at: at if at.tzinfo else at.replace(tzinfo=UTC))]
"""A time without a zone is read as UTC."""


class Model(BaseModel):
    """Frozen, and ignores fields that it does not know, so producers may add their own."""

    model_config = ConfigDict(
        frozen=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        defer_build=True,
    )


class Event(Model):
    """A Kafka message. Its id is the message's key."""

    id: Id
    event_format: Literal[1] = 1
    """The version of the event's layout."""


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def epoch_ms(at: datetime) -> int:
    return round(at.timestamp() * 1000)


def from_epoch_ms(ms: int) -> datetime:
    return datetime.fromtimestamp(ms / 1000, UTC)


def explain(error: ValueError) -> str:
    """Say in one line what is wrong with an input."""
    if not isinstance(error, ValidationError):
        return str(error)
    problems = [
        (".".join(map(str, each["loc"])), each["msg"].removeprefix("Value error, "))
        for each in error.errors()
        if each["type"] != "default_factory_not_called"  # only follows from another error
    ][:3]
    return "; ".join(f"{field}: {message}" if field else message for field, message in problems)
