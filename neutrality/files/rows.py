"""The one reader of every command: JSON, JSON Lines, CSV, xlsx and the service's store."""

import io
import re
import sys
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from neutrality.files.json_rows import json_rows
from neutrality.files.problems import Problems
from neutrality.files.row import Row, column_key, list_columns
from neutrality.files.tables import HEAD_ROWS, Hints, csv_rows
from neutrality.files.text import text_lines
from neutrality.files.verdicts.reading import as_exported, as_pair
from schemas.errors import UserError

_HEAD_BYTES = 1 << 20
_SQLITE_START = b"SQLite format 3\0"
_JSON_START = re.compile(r'\s*(\{|\[\s*([\[{\]"\d]|$))')
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def read_rows(
    path: Path | str, problems: Problems, columns: Collection[str] = (), hints: Hints = ("id",)
) -> Iterator[Row]:
    """The rows of a file, or of standard input if `path` is `-`. The content tells the format.

    Rows that cannot be read go to `problems`. Raises UserError if the file cannot be opened or
    is empty, or if no row has one of `columns`: at once for a table, and at the end for JSON.
    `hints` are more names by which to tell a table's header from a title above it.

    The store's file and its folder have the rows of an export. If `editorial_score` is one of
    `columns`, an export's rows are the pairs of the service's agreement: see `as_pair`.
    """
    name = "standard input" if str(path) == "-" else str(path)
    missing, seen = list(columns), dict[str, None]()
    count, problems_before = 0, problems.count
    wanted = set(map(column_key, columns))
    try:
        with closing(_rows_at(path, name, {*wanted, *hints}, problems)) as rows:
            for row in rows:
                if missing:
                    missing = [column for column in missing if not row.has(column)]
                    seen |= dict.fromkeys(row.fields)
                count += 1
                if missing and row.in_table:
                    break
                yield as_pair(row, problems) if "editorial_score" in wanted else row
    except OSError as error:
        raise UserError(f"Cannot read {name}: {error.strerror}.") from error
    except UnicodeError as error:
        raise UserError(f"Cannot decode {name}: save it as UTF-8.") from error
    if not count:
        readable = " that can be read" if problems.count > problems_before else ""
        raise UserError(f"{name} has no rows{readable}.")
    if missing:
        raise UserError(
            f"{name} has no column {' and no '.join(map(repr, missing))}. "
            f"Its columns are: {list_columns(seen)}."
        )


def _rows_at(path: Path | str, name: str, hints: Hints, problems: Problems) -> Generator[Row]:
    is_piped = str(path) == "-"
    if is_piped or not Path(path).is_dir():
        with _open(path) as stream:
            if not stream.peek().startswith(_SQLITE_START):
                yield from map(as_exported, _rows(stream, name, hints, problems))
                return
        if is_piped or not Path(path).is_file():
            raise UserError("A store cannot be read from a pipe: give its path.")
    from neutrality.files.verdicts.building import stored_rows  # evaluation is slow to import

    yield from stored_rows(Path(path))


def _open(path: Path | str) -> io.BufferedReader:
    raw = io.FileIO(sys.stdin.fileno(), closefd=False) if str(path) == "-" else io.FileIO(path)
    return io.BufferedReader(raw, _HEAD_BYTES)


def _rows(stream: io.BufferedReader, name: str, hints: Hints, problems: Problems) -> Iterator[Row]:
    if stream.peek().startswith(b"PK\x03\x04"):
        from neutrality.files.workbooks import workbook_rows  # openpyxl is slow to import

        return workbook_rows(stream, name, hints, problems)
    lines = text_lines(stream, name)
    named_json = name.lower().endswith(_JSON_SUFFIXES)
    head, first = [], ""
    for first in islice(lines, HEAD_ROWS):
        head.append(first)
        if _JSON_START.match(first) or (first.strip() and not named_json):
            break
    lines = chain(head, lines)
    if named_json or _JSON_START.match(first):
        return json_rows(lines, name, problems, first)
    return csv_rows(lines, name, hints, problems)
