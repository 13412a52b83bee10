"""What `publish` sends for each row: a learning object, a deletion or an editorial score.

An object replaces the stored one. A list of scores that was taken for objects would wipe their
texts, so a file that may be either is refused before anything is sent.
"""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from neutrality.files.ids import ID_COLUMNS, ROW_NUMBER_COLUMNS, id_column
from neutrality.files.objects import (
    CONTENT,
    HEADER_HINTS,
    LINE_ID,
    editorial_score,
    event_fields,
    object_of,
    report_bad_fields,
)
from neutrality.files.problems import Problems
from neutrality.files.row import Place, Row, is_missing, list_columns
from neutrality.files.rows import read_rows
from neutrality.files.spool import Spool
from schemas.edu_sharing import node_fields
from schemas.errors import UserError
from schemas.incoming import Incoming

Kind = Literal["objects", "scores"]
_Parsed = tuple[Row, dict[str, Any]]
"""A row, and its `event_fields`."""

_TEXTS = ("description", "full_text")
_ABOUT_SCORES = re.compile(r"score|bewert|neutral|(?<![a-z])rat(ing|ed)")


def read_events(
    path: Path | str, problems: Problems, kind: Kind | None = None
) -> Iterator[tuple[Place, Incoming]]:
    """`kind` is what the operator says that the file holds. Raises UserError."""
    rows = _identified(read_rows(path, problems, hints={*HEADER_HINTS, *ID_COLUMNS}), problems)
    for row, fields in rows if kind else _unambiguous(rows):
        with problems.at(row):
            is_score = kind == "scores" if kind else _is_score(row, fields)
            event = editorial_score(row, fields) if is_score else object_of(row, fields)
            report_bad_fields(row, event, problems)
            yield row.place, event


def _identified(rows: Iterator[Row], problems: Problems) -> Iterator[_Parsed]:
    """Ids that only count the rows would let two files overwrite each other's objects."""
    for row in rows:
        with problems.at(row):
            fields = event_fields(row)
            if cause := _why_no_id(row, fields):
                if row.in_table and "text_source" not in row.fields:
                    raise UserError(f"{row.place.file}: {cause}. Nothing was sent.")
                raise ValueError(cause)
            yield row, fields


def _why_no_id(row: Row, fields: dict[str, Any]) -> str | None:
    way_out = "the objects' own ids belong in a column named id"
    if "id" not in fields:
        return f"no id among {list_columns(row.fields)}: {way_out}"
    if (column := id_column(row)) in ROW_NUMBER_COLUMNS and not node_fields(row.fields):
        return (
            f"the column {column!r} looks like a row number, which another file would use for "
            f"other objects: {way_out}. If it does hold them, rename it"
        )
    if "text_source" in row.fields and LINE_ID.fullmatch(str(fields["id"])):
        return f"`enrich` made up the id {fields['id']} from a line's number: {way_out}"
    return None


def _unambiguous(rows: Iterator[_Parsed]) -> Iterator[_Parsed]:
    """Holds rows back until one shows that the file has objects, or else until its end."""
    doubt: _Parsed | None = None
    with Spool[_Parsed]() as held:
        for row, fields in rows:
            if _shows_objects(row, fields):
                yield from chain(held, [(row, fields)], rows)
                return
            if not doubt and _may_be_either(row, fields):
                doubt = row, fields
            # JSON may come from a pipe that stays open, and each of its rows has its own fields.
            if doubt or row.in_table:
                held.add((row, fields))
            else:
                yield row, fields
        if doubt:
            row, fields = doubt
            sent = (
                "Nothing was sent" if row.in_table else f"Nothing from line {row.line} on was sent"
            )
            raise UserError(
                f"{row.place.file} has a column for scores, but no row has a description or a full "
                "text. If it lists editors' scores, add `--as scores`. If it holds learning "
                "objects, add `--as objects`: they replace the stored ones, texts included. "
                f"{sent}."
            )
        yield from held


def _shows_objects(row: Row, fields: dict[str, Any]) -> bool:
    if fields["deleted"]:
        return False
    if not all(is_missing(fields.get(name)) for name in _TEXTS):
        return True
    if row.in_table:
        return not _mentions_scores(row)
    is_exported = "text_source" in row.fields or node_fields(row.fields) is not None
    has_no_score = fields.get("editorial_score") is None
    return (is_exported or has_no_score) and any(map(fields.get, CONTENT))


def _may_be_either(row: Row, fields: dict[str, Any]) -> bool:
    has_scores = _mentions_scores(row) if row.in_table else "editorial_score" in fields
    return has_scores and not fields["deleted"] and not _is_score(row, fields)


def _mentions_scores(row: Row) -> bool:
    """Also under a name that is not read, such as `Bewertung (0-5)`."""
    return any(map(_ABOUT_SCORES.search, row.fields))


def _is_score(row: Row, fields: dict[str, Any]) -> bool:
    """In a list of scores, a title or link only tells the editor which object is meant."""
    if "editorial_score" not in fields or fields["deleted"]:
        return False
    if not fields.keys().isdisjoint(_TEXTS):
        return not any(map(fields.get, CONTENT))
    return not (fields.get("url") and "editorial_score" in row.fields)
