"""Settings of evaluation."""

import re
from typing import Annotated

from pydantic import Field, field_validator
from pydantic_settings import NoDecode

from agents.similarity.settings import GroupingSettings
from schemas.levels import ALERT_LEVEL

ALL_TIME = "all"
_UNIT_MS = {"s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}


def span_of(window: str) -> int:
    """A window's length in milliseconds. Raises ValueError."""
    if window == ALL_TIME:
        return 2**62
    if match := re.fullmatch(r"([1-9][0-9]{0,5})([smhd])", window):
        return int(match[1]) * _UNIT_MS[match[2]]
    raise ValueError(f"{window[:20]!r} is not a window such as 90m, 24h, 7d or all")


class EvaluationSettings(GroupingSettings):
    alert_level: int = Field(default=ALERT_LEVEL, ge=0, le=4)
    """This level or a lower one raises an alert. The levels themselves stay as they are."""
    windows: Annotated[tuple[str, ...], NoDecode, Field(max_length=8)] = (
        "24h",
        "7d",
        "30d",
        ALL_TIME,
    )
    """The rolling windows of the metrics, in `s`, `m`, `h` or `d`. `all` is always one."""
    most_disciplines: int = Field(default=20, ge=0, le=100)
    """How many disciplines get metrics of their own: those with the most pairs."""

    @field_validator("windows", mode="before")
    @classmethod
    def _read_windows(cls, value: str | tuple[str, ...]) -> tuple[str, ...]:
        names = value.replace(",", " ").split() if isinstance(value, str) else value
        return tuple(sorted(dict.fromkeys([*names, ALL_TIME]), key=span_of))
