"""Turns rows into events. Files name their columns more freely than Kafka messages do."""

import ast
import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from neutrality.files.ids import ID_COLUMNS, ROW_NUMBER_COLUMNS, checked_id
from neutrality.files.problems import Problems
from neutrality.files.row import Row, is_missing, list_columns, read_flag
from neutrality.files.verdicts.reading import is_export
from schemas.edu_sharing import node_fields
from schemas.errors import UserError
from schemas.incoming import Deletion, EditorialScore, Incoming, LearningObject, read_object

_OTHER_NAMES = {
    "id": (*ID_COLUMNS, *ROW_NUMBER_COLUMNS),
    "title": ("titel",),
    "description": ("beschreibung", "text"),
    "full_text": ("additional_data.full_text", "fulltext", "volltext", "text"),
    "url": ("link", "wwwurl"),
    "publisher": ("herausgeber", "anbieter", "bezugsquelle"),
    "disciplines": ("discipline", "fach", "fächer", "fachgebiet"),
    "modified_at": ("modifiedat", "geändert", "geändert_am"),
    "editorial_score": ("editorial-score", "score", "bewertung", "neutralität"),
    "editor": ("redakteur", "redakteurin"),
    "comment": ("kommentar",),
    "rated_at": ("bewertet_am",),
    "deleted": ("gelöscht",),
}
HEADER_HINTS = frozenset({"id", "ref.id", "title", "titel", "description", "beschreibung", "url"})
CONTENT = ("title", "description", "full_text", "url")
LINE_ID = re.compile(r"line-\d+")

_GERMAN_DATE = re.compile(r"(\d\d?)\.(\d\d?)\.(\d{4})(?:,? +(\d\d?):(\d\d)(?::(\d\d))?)?")


def learning_object(
    row: Row, problems: Problems, needs_score: bool = False
) -> LearningObject | Deletion:
    """For work without a broker. Raises ValueError, also for a bad score if it is needed.

    In a table with no id column, the id is `line-` and the line's number.
    """
    fields = event_fields(row)
    if row.in_table:
        fields.setdefault("id", f"line-{row.line}")
    found = object_of(row, fields)
    if needs_score and (reason := found.bad_fields.get("editorial_score")):
        raise ValueError(f"editorial_score: {reason}")
    report_bad_fields(row, found, problems)
    return found


def report_bad_fields(row: Row, event: Incoming, problems: Problems) -> None:
    for field, reason in event.bad_fields.items():
        outcome = "cut" if getattr(event, field) else "left out"
        problems.add(
            row, f"{field}: {reason}. The row was still processed, with this field {outcome}"
        )


def object_of(row: Row, fields: dict[str, Any]) -> LearningObject | Deletion:
    """`fields` are the row's `event_fields`. Raises ValueError."""
    _check_id(row, fields)
    if not fields["deleted"]:
        # A table that seems to have only titles has its texts under a name that is unknown here.
        wanted = CONTENT[1:] if row.in_table else CONTENT
        if fields.keys().isdisjoint(wanted):
            raise ValueError(f"no description, full_text or url among {list_columns(row.fields)}")
        if row.in_table and not any(map(fields.get, CONTENT)):
            raise ValueError("the row has no title, description, full_text or url")
    bad_fields = earlier_bad_fields(row)
    try:
        modified_at = _time(fields.get("modified_at"))
    except ValueError as error:
        modified_at, bad_fields["modified_at"] = None, str(error)
    found = read_object(fields | {"modified_at": modified_at})
    bad_fields = {name: why for name, why in bad_fields.items() if name in found.DISPENSABLE}
    if not bad_fields:
        return found
    return found.model_copy(update={"bad_fields": bad_fields | found.bad_fields})


def earlier_bad_fields(row: Row) -> dict[str, str]:
    """What an earlier command has cut or left out, which the values no longer show."""
    given = row.fields.get("bad_fields")
    return {name: str(why) for name, why in given.items()} if isinstance(given, dict) else {}


def editorial_score(row: Row, fields: dict[str, Any]) -> EditorialScore:
    """`fields` are the row's `event_fields`. Raises ValueError."""
    _check_id(row, fields)
    if fields["deleted"]:
        raise ValueError("this is a deletion, not a score")
    if "editorial_score" not in fields:
        raise ValueError(f"no score among {list_columns(row.fields)}: name its column score")
    if fields["editorial_score"] is None:
        raise ValueError("the score is empty")
    read = {"score": fields["editorial_score"], "rated_at": _time(fields.get("rated_at"))}
    return EditorialScore.model_validate(fields | read)


def _check_id(row: Row, fields: dict[str, Any]) -> None:
    if "id" not in fields:
        raise ValueError(f"no id among {list_columns(row.fields)}")
    if checked_id(fields["id"], row) is None:
        raise ValueError("the id is empty")


def event_fields(row: Row) -> dict[str, Any]:
    """The row's values under the events' field names. Raises ValueError or UserError."""
    given = row.fields
    if is_export(row):  # published as objects, its rows would wipe the stored texts
        raise UserError(
            f"{row.place.file} holds verdicts, and no texts: give it to `evaluate`. To publish "
            "scores from it, copy their ids and scores to a file of their own."
        )
    if "texts" in given and "description" not in given:
        raise ValueError("this is a result of `rate`: give it to `score` or `evaluate`")
    if row.in_table:
        given = {name: _unpacked(cell) for name, cell in given.items()}
    if node := node_fields(given):
        # Every node has this field, which must not make it look like a row of a score list.
        given = node
        if node["editorial_score"] is None:
            del node["editorial_score"]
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
        "deleted": read_flag("deleted", fields.get("deleted") or False),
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
            if match[4] is None:
                return date(year, month, day)
            return datetime(year, month, day, hour, minute, second)
    elif re.fullmatch(r"\d{4}-.*|\d{9,13}(\.\d+)?|0", text):
        return text
    raise ValueError(f"{text[:60]!r} is not a clear time: write it as 2025-12-31 or 31.12.2025")
