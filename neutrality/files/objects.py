"""Turns rows into events. Files name their columns more freely than Kafka messages do."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from neutrality.files.problems import Problems
from neutrality.files.row import Row, is_missing, list_columns
from neutrality.files.rows import read_rows
from schemas.edu_sharing import node_fields
from schemas.incoming import Deletion, EditorialScore, LearningObject, read_object

_OTHER_NAMES = {
    "id": ("node_id", "nodeid", "object_id", "uuid", "kennung", "nr", "nr."),
    "title": ("titel",),
    "description": ("beschreibung", "text"),
    "full_text": ("additional_data.full_text", "fulltext", "volltext", "text"),
    "url": ("link", "wwwurl"),
    "publisher": ("herausgeber", "anbieter", "bezugsquelle"),
    "disciplines": ("discipline", "fach", "fächer", "fachgebiet"),
    "modified_at": ("modifiedat", "geändert", "geändert_am"),
    "editorial_score": ("editorial-score", "score", "bewertung", "neutralität"),
    "editor": ("redakteur", "redakteurin"),
    "rated_at": ("bewertet_am",),
    "deleted": ("gelöscht",),
}
HEADER_HINTS = frozenset({"id", "ref.id", "title", "titel", "description", "beschreibung", "url"})

_CONTENT = ("title", "description", "full_text", "url")
_YES = {"true", "1", "yes", "ja", "wahr", "x"}
_NO = {"false", "0", "no", "nein", "falsch"}
_GERMAN_DATE = re.compile(r"(\d\d?)\.(\d\d?)\.(\d{4})(?:,? +(\d\d?):(\d\d)(?::(\d\d))?)?")


def read_objects(path: Path | str, problems: Problems) -> Iterator[tuple[Row, LearningObject]]:
    """The learning objects of a file, each with its row. Deletions are left out."""
    for row in read_rows(path, problems, hints=HEADER_HINTS):
        with problems.at(row):
            if isinstance(found := learning_object(row), LearningObject):
                yield row, found


def learning_object(row: Row) -> LearningObject | Deletion:
    """For work without a broker, which needs no time of change. Raises ValueError.

    In a table with no id column, the id is `line-` and the line's number.
    """
    fields = _event_fields(row)
    if row.in_table:
        fields.setdefault("id", f"line-{row.line}")
    return _object(row, fields | {"modified_at": None})


def event_to_publish(row: Row) -> LearningObject | Deletion | EditorialScore:
    """Raises ValueError."""
    fields = _event_fields(row)
    fields |= {name: _time(fields[name]) for name in ("modified_at", "rated_at") if name in fields}
    if not _is_score(row, fields):
        return _object(row, fields)
    _check_id(row, fields)
    if fields["editorial_score"] is None:
        raise ValueError("the score is empty")
    return EditorialScore.model_validate(fields | {"score": fields["editorial_score"]})


def _is_score(row: Row, fields: dict[str, Any]) -> bool:
    """In a list of scores, a title or link only tells the editor which object is meant.

    Sent as an object, such a row would replace the real one with one that has no text.
    """
    if "editorial_score" not in fields or fields.get("deleted"):
        return False
    if "description" in fields or "full_text" in fields:
        return not any(map(fields.get, _CONTENT))
    return not (fields.get("url") and "editorial_score" in row.fields)


def _object(row: Row, fields: dict[str, Any]) -> LearningObject | Deletion:
    _check_id(row, fields)
    if not fields.get("deleted"):
        # A table that seems to have only titles has its texts under a name that is unknown here.
        wanted = _CONTENT[1:] if row.in_table else _CONTENT
        if fields.keys().isdisjoint(wanted):
            raise ValueError(f"no description, full_text or url among {list_columns(row.fields)}")
        if row.in_table and not any(map(fields.get, _CONTENT)):
            raise ValueError("the row has no title, description, full_text or url")
    return read_object(fields)


def _check_id(row: Row, fields: dict[str, Any]) -> None:
    if "id" not in fields:
        raise ValueError(f"no id among {list_columns(row.fields)}")
    if fields["id"] is None:
        raise ValueError("the id is empty")


def _event_fields(row: Row) -> dict[str, Any]:
    """The row's values under the events' field names, and in the events' notation."""
    given = row.fields
    if "texts" in given and "description" not in given:
        raise ValueError("this is a result of `rate`: give it to `score` or `evaluate`")
    if row.in_table:
        given = {name: _unpacked(cell) for name, cell in given.items()}
    given = node_fields(given) or given
    fields, used = {}, set()
    for field, others in _OTHER_NAMES.items():
        for name in (field, *others):
            if name in given and name not in used:
                fields[field] = given[name]
                used.add(name)
                break
    for field in ("disciplines", "deleted", "editorial_score"):
        if field in fields and is_missing(fields[field]):
            fields[field] = None
    return fields | {
        "disciplines": _names(fields.get("disciplines")),
        "deleted": _flag(fields.get("deleted") or False),
    }


def _unpacked(cell: str | None) -> object:
    """pandas writes a list into a cell as `['a', 'b']`."""
    if cell and cell.startswith(("['", '["', "[]")) and cell.endswith("]"):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell)
    return cell


def _names(value: object) -> object:
    """Commas part only URIs, since a name may hold one: "Arbeit, Ernährung, Soziales"."""
    if not isinstance(value, str):
        return value
    return [name for name in re.split(r"[;|\n]|,(?=\s*https?://)", value) if name.strip()]


def _time(value: object) -> object:
    if is_missing(value):
        return None
    text = re.sub(r"^(\d{4})/(\d\d)/", r"\1-\2-", str(value).strip())
    if match := _GERMAN_DATE.fullmatch(text):
        day, month, year, hour, minute, second = (int(part or 0) for part in match.groups())
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second)
    elif re.fullmatch(r"\d{4}-.*|\d{9,13}(\.\d+)?|0", text):
        return text
    raise ValueError(f"{text[:60]!r} is not a clear time: write it as 2025-12-31 or 31.12.2025")


def _flag(value: object) -> bool:
    text = str(value).strip().lower()
    if text not in _YES | _NO:
        raise ValueError(f"deleted: {text[:60]!r} is neither true nor false")
    return text in _YES
