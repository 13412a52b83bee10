"""One row of a file, whatever the file's format."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

_NO_VALUE = {"", "-", "–", "na", "n/a", "#n/a", "#nv", "nan", "null", "none"}
_YES = {"true", "yes", "ja", "wahr", "x", "1"}
_NO = {"false", "no", "nein", "falsch", "0"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)


class Place(NamedTuple):
    file: str
    line: int
    item: int | None = None
    """The position in a JSON list, whose items may share a line."""

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" + (f", item {self.item}" if self.item else "")


class Row(NamedTuple):
    fields: dict[str, Any]
    """By `column_key`. A table's cells are text, or None where they are empty."""
    place: Place
    in_table: bool = False

    @property
    def line(self) -> int:
        return self.place.line

    def has(self, column: str) -> bool:
        return self._find(column) is not ...

    def get(self, column: str) -> Any:
        """A column's value, or None if it is absent or says "no value", as `NA` does.

        Letter case does not matter, and `texts.description.level` reaches into JSON objects.
        """
        value = self._find(column)
        return None if value is ... or is_missing(value) else value

    def number(self, column: str) -> float | None:
        """Like `get`. Raises ValueError for a value that is no number."""
        value = self.get(column)
        try:
            return None if value is None else read_number(value)
        except ValueError as error:
            raise ValueError(f"{column}: {error}") from error

    def _find(self, column: str) -> Any:
        key = column_key(column)
        if key in self.fields:
            return self.fields[key]
        value: Any = self.fields
        for step in key.split("."):
            if not isinstance(value, dict):
                return ...
            value = next((each for name, each in value.items() if column_key(name) == step), ...)
        return value


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """The spelling under which a column is found: ` Full Text` is `full_text`."""
    return "_".join(unicodedata.normalize("NFC", name).lower().split())


def list_columns(names: Iterable[str], most: int = 40) -> str:
    shown = [name[:60] for name in names]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in _NO_VALUE)


def read_flag(column: str, value: object) -> bool:
    """Raises ValueError."""
    text = re.sub(r"(?<=\d)[.,]0+$", "", str(value).strip().lower())
    if text not in _YES | _NO:
        raise ValueError(f"{column}: {text[:60]!r} is neither true nor false")
    return text in _YES


def read_number(value: object) -> float:
    """Raises ValueError. A comma is a decimal comma, since no scale runs into the thousands."""
    text = str(value).strip().replace("−", "-")
    if _NUMBER.fullmatch(text) and math.isfinite(number := float(text.replace(",", "."))):
        return number
    raise ValueError(f"{text[:60]!r} is not a number")
