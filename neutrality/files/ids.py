"""Ids as every command reads them. Spreadsheets and pandas take an id for a number."""

import re
import sys
from collections.abc import Iterator
from itertools import chain

from neutrality.files.row import Row, is_missing
from neutrality.files.spool import Spool
from neutrality.files.terminal import printable
from schemas.base import MOST_EXACT_DIGITS, id_of_number

ID_COLUMNS = ("id", "node_id", "nodeid", "object_id", "uuid", "kennung")
ROW_NUMBER_COLUMNS = ("nr", "nr.")
"""These tell the rows of one file apart, but not the objects of two files."""

# Not three zeros: `1.000` is as likely a thousand.
_WHOLE = re.compile(r"(0|[1-9]\d*)[.,]00?")
_NUMBERING = re.compile(r"\d+([.,]\d+)+")
_ROUNDED = re.compile(
    rf"\d([.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+|\d{{{MOST_EXACT_DIGITS + 1},}}[.,]00?"
)


def id_column(row: Row) -> str | None:
    return next((name for name in (*ID_COLUMNS, *ROW_NUMBER_COLUMNS) if name in row.fields), None)


def read_id(row: Row) -> str | None:
    """None if the row has no id. Raises ValueError."""
    return checked_id(row.fields.get(id_column(row) or "id"), row)


def checked_id(value: object, row: Row) -> str | None:
    """Raises ValueError for an id that was damaged by being saved as a number."""
    if isinstance(value, bool | list | dict):
        raise ValueError("the id is neither text nor a number")
    if isinstance(value, float) and not value.is_integer():  # 1.10 has become 1.1
        raise ValueError(f"the id {value} is a decimal number: put it in quotation marks")
    if row.in_table and _ROUNDED.fullmatch(str(value)):
        raise ValueError(
            f"the id {value!r} was saved as a number and has lost digits: "
            "export the file again, with the ids as text"
        )
    if value is None or (row.in_table and is_missing(value)):
        return None
    return str(id_of_number(value))


def with_whole_ids(rows: Iterator[Row]) -> Iterator[Row]:
    """A table's rows, with the id `101.0` as `101`, unless the column has ids such as `2.1`.

    Only the whole column can tell, so the rows wait on disk from the first such id on.
    """
    numbering = ""
    for row in rows:
        if _whole_id(row):
            break
        numbering = numbering or _numbering(row)
        yield row
    else:
        return
    with Spool[Row]() as held:
        for each in chain([row], rows):
            numbering = numbering or _numbering(each)
            held.add(each)
        reading = (
            f"are kept as they are, since the column also has {numbering!r}"
            if numbering
            else f"are read as whole numbers, here {_whole_id(row)}"
        )
        print(printable(f"{row.place}: ids such as {_cell(row)!r} {reading}"), file=sys.stderr)
        for each in held:
            if not numbering and (whole := _whole_id(each)):
                each.fields[id_column(each) or "id"] = whole
            yield each


def _cell(row: Row) -> str:
    return row.fields.get(id_column(row) or "id") or ""


def _whole_id(row: Row) -> str | None:
    match = _WHOLE.fullmatch(_cell(row))
    return match[1] if match and len(match[1]) <= MOST_EXACT_DIGITS else None


def _numbering(row: Row) -> str:
    cell = _cell(row)
    return cell if _NUMBERING.fullmatch(cell) and not _WHOLE.fullmatch(cell) else ""
