"""Rows from JSON Lines, a JSON array or an edu-sharing search reply."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import from_json

from neutrality.files.problems import Problems
from neutrality.files.row import Place, Row, column_key
from neutrality.files.text import MAX_CHARS, check_decoded
from schemas.errors import UserError

_BETWEEN_VALUES = re.compile(r"[\s,\[\]]*")


def json_rows(lines: Iterable[str], name: str, problems: Problems, first: str) -> Iterator[Row]:
    """`first` is the first of the lines that looks like JSON."""
    read = _document if _opens_document(first.strip()) else _lines
    for place, value in read(lines, name, problems):
        for item_place, item in _items(place, value):
            try:
                yield Row(_fields(item), item_place)
            except ValueError as error:
                problems.add(item_place, error)


def _opens_document(first_line: str) -> bool:
    if first_line.startswith("["):
        return not first_line.endswith("]")
    return first_line.endswith(("{", "[", ","))


def _lines(lines: Iterable[str], name: str, problems: Problems) -> Iterator[tuple[Place, Any]]:
    for number, line in enumerate(lines, 1):
        if line.isspace() or not line:
            continue
        place = Place(name, number)
        try:
            value = _parse(line)
        except ValueError as error:
            problems.add(place, error)
        else:
            yield place, value


def _parse(text: str) -> Any:
    check_decoded(text)
    try:
        return from_json(text.rstrip().removesuffix(","))
    except ValueError as error:
        raise ValueError(f"not JSON: {str(error).replace(' at line 1 ', ' at ')}") from error


def _document(lines: Iterable[str], name: str, problems: Problems) -> Iterator[tuple[Place, Any]]:
    """Values that span lines. They are read one by one, so that each has its own line number."""
    text = _whole(lines, name)
    decode = json.JSONDecoder().raw_decode
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decode(text, start)
            check_decoded(text[start:end])
        except json.JSONDecodeError as error:
            problems.add(Place(name, error.lineno), f"not JSON: {error.msg} (column {error.colno})")
            end = _next_sibling(text, start)
        except (ValueError, RecursionError) as error:
            cause = error if isinstance(error, ValueError) else "nested too deeply"
            problems.add(Place(name, line), cause)
            end = _next_sibling(text, start)
        else:
            yield Place(name, line), value
    if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
        problems.add(Place(name, line), "the array is not closed: is the file cut off?")


def _whole(lines: Iterable[str], name: str) -> str:
    kept, size = [], 0
    for line in lines:
        kept.append(line)
        size += len(line)
        if size > MAX_CHARS:
            raise UserError(f"{name} has over {MAX_CHARS:,} characters: save it as JSON Lines.")
    return "".join(kept)


def _next_sibling(text: str, start: int) -> int:
    """Where the next value starts that is indented like the broken value at `start`."""
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    found = re.compile(rf"\n{re.escape(indent[-200:])}[{{\[]").search(text, start)
    return found.start() if found else len(text)


def _items(place: Place, value: Any) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, dict) and "id" not in value and isinstance(value.get("nodes"), list):
        value = value["nodes"]
    if isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield place._replace(item=number), item
    else:
        yield place, value


def _fields(item: Any) -> dict[str, Any]:
    if not isinstance(item, dict):
        raise ValueError("a row must be a JSON object")
    # pandas and Python write "no value" as NaN, the one value that differs from itself.
    fields = {column_key(name): None if value != value else value for name, value in item.items()}
    if len(fields) < len(item):
        raise ValueError("two keys differ only in letter case or spaces")
    return fields
