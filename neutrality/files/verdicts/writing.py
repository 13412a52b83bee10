"""Writes an export as xlsx, CSV or JSON Lines, row by row."""

import codecs
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from pydantic_core import to_json

from neutrality.files.replacing import replacing
from neutrality.files.terminal import printable
from neutrality.files.verdicts.columns import COLUMNS, LISTS, TIMES, Fields, guarded, joined
from neutrality.files.verdicts.sheet import MOST_ROWS, Cell, open_sheet
from schemas.base import MOST_EXACT_DIGITS
from schemas.errors import UserError

MOST_CELL_CHARS = 32_767
"""Of a spreadsheet, which counts in UTF-16."""
_LARGEST = 10**MOST_EXACT_DIGITS
_CUT_MARK = " […]"
_CONTROL_CODES = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")
_SUFFIXES = (".xlsx", ".csv", ".jsonl")


class Export:
    """An open export. Each row has the columns in the order of the header."""

    def __init__(self, path: Path, write: Callable[[Fields], object]) -> None:
        self.count = 0
        self._is_sheet = path.suffix.lower() == ".xlsx"
        self._write = write

    def check_room(self, rows: int) -> None:
        if self._is_sheet and rows >= MOST_ROWS:
            raise UserError(
                f"A sheet holds {MOST_ROWS - 1:,} rows under its header, and there are more. "
                "Nothing was written: write .csv or .jsonl, or choose fewer rows."
            )

    def add(self, row: Fields) -> None:
        self.count += 1
        self.check_room(self.count)
        self._write(row)


@contextmanager
def open_export(path: Path, source: Path, more_columns: Sequence[str] = ()) -> Iterator[Export]:
    """The name's ending chooses the format. Raises UserError, and then leaves `path` as it was."""
    suffix, header = path.suffix.lower(), [*COLUMNS, *more_columns]
    if suffix not in _SUFFIXES:
        raise UserError(f"--out {path}: the name must end in .xlsx, .csv or .jsonl.")
    with suppress(OSError):
        if path.samefile(source):
            raise UserError(f"--out would overwrite {source}.")
    cells = _Cells(is_csv=suffix == ".csv")
    with replacing(path) as file, ExitStack() as stack:
        if suffix == ".jsonl":
            export = Export(path, lambda row: file.write(to_json(row, inf_nan_mode="null") + b"\n"))
        else:
            table = open_sheet(file, header) if suffix == ".xlsx" else _open_csv(file, header)
            append = stack.enter_context(table)
            export = Export(path, lambda row: append(cells.of(row)))
        yield export
    notes = [f"Wrote {export.count:,} {'row' if export.count == 1 else 'rows'} to {path}."]
    if cells.cut:
        notes.append(
            f"Cells that were cut to {MOST_CELL_CHARS:,} characters: {cells.cut:,}. "
            "A .jsonl file has them whole."
        )
    if suffix == ".csv" and export.count >= MOST_ROWS:
        notes.append(f"A spreadsheet opens only the first {MOST_ROWS - 1:,} of these rows.")
    print(printable(" ".join(notes)), file=sys.stderr)


class _Cells:
    """Fits values into a table's cells, and counts those that it has cut."""

    def __init__(self, is_csv: bool) -> None:
        self.cut = 0
        self._is_csv = is_csv

    def of(self, row: Fields) -> list[Cell]:
        return [None if value is None else self._cell(name, value) for name, value in row.items()]

    def _cell(self, name: str, value: Any) -> Cell:
        if isinstance(value, str):
            return datetime.fromisoformat(value[:-1]) if name in TIMES else self._text(value)
        if name in LISTS:
            return self._text(joined(value)) or None
        if isinstance(value, int | float) and -_LARGEST < value < _LARGEST:
            return value
        return self._text(to_json(value).decode())

    def _text(self, text: str) -> str:
        if not text.isprintable():
            text = _CONTROL_CODES.sub(" ", text)
        if self._is_csv:
            text = guarded(text)
        if len(text) > MOST_CELL_CHARS // 2:
            units = text.encode("utf-16-le")
            if len(units) > 2 * MOST_CELL_CHARS:
                self.cut += 1
                room = 2 * (MOST_CELL_CHARS - len(_CUT_MARK))
                return units[:room].decode("utf-16-le", "ignore") + _CUT_MARK
        return text


@contextmanager
def _open_csv(file: IO[bytes], header: Sequence[str]) -> Iterator[Callable[[Sequence[Cell]], None]]:
    """As a German spreadsheet expects it. `csv.writer` cannot leave a decimal comma unquoted."""

    def append(cells: Sequence[Cell]) -> None:
        line = ";".join(["" if cell is None else _csv_field(cell) for cell in cells])
        file.write(f"{line}\r\n".encode())

    file.write(codecs.BOM_UTF8)  # without it, Excel reads umlauts in the Windows encoding
    append([guarded(name) for name in header])
    yield append


def _csv_field(cell: Cell) -> str:
    if isinstance(cell, str):
        return '"' + cell.replace('"', '""') + '"'
    return str(cell).lower().replace(".", ",")
