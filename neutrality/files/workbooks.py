"""Rows from an xlsx workbook."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import islice
from typing import IO, Any

from openpyxl import load_workbook
from openpyxl.styles.numbers import is_datetime
from openpyxl.utils.escape import unescape

from neutrality.files.problems import Problems
from neutrality.files.row import Place, Row
from neutrality.files.tables import HEAD_ROWS, Cells, Hints, is_header, table_rows
from schemas.base import MOST_EXACT_DIGITS
from schemas.errors import UserError

MAX_UNPACKED_BYTES = 1_000_000_000
_FIXED_DIGITS = re.compile(r"0+(?:\.(0+))?")


def workbook_rows(stream: IO[bytes], name: str, hints: Hints, problems: Problems) -> Iterator[Row]:
    """The rows of the sheet that has the expected columns, or else of the first with content."""
    with closing(_open(stream, name)) as book:
        heads = {
            sheet: [cells for _, cells in islice(_records(sheet, name), HEAD_ROWS)]
            for sheet in book.worksheets
            if sheet.sheet_state == "visible"
        }
        filled = [sheet for sheet, head in heads.items() if any(map(any, head))]
        fitting = [each for each in filled if any(is_header(row, hints) for row in heads[each])]
        for other in fitting[1:]:
            cause = f"only the sheet {fitting[0].title!r} is read: save this one as its own file"
            problems.add(Place(f"{name}, sheet {other.title!r}", 1), cause)
        if sheets := fitting or filled:
            yield from table_rows(_records(sheets[0], name), hints, problems)


def _open(stream: IO[bytes], name: str) -> Any:
    if not stream.seekable():
        stream = io.BytesIO(stream.read(MAX_UNPACKED_BYTES))
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which do not matter here
    with _damage_explained(name):
        unpacked = sum(part.file_size for part in zipfile.ZipFile(stream).infolist())
        if unpacked <= MAX_UNPACKED_BYTES:
            return load_workbook(stream, read_only=True, data_only=True)
    raise UserError(f"{name} unpacks to over {MAX_UNPACKED_BYTES:,} bytes: save it as CSV.")


def _records(sheet: Any, name: str) -> Iterator[tuple[Place, Cells]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the table
    with _damage_explained(name):
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield Place(name, number), [_as_text(cell) for cell in cells]


def _as_text(cell: Any) -> str:
    """A cell as a CSV file would have it."""
    value = cell.value
    if isinstance(value, datetime):
        is_day = value.time() == time() and is_datetime(cell.number_format.lower()) == "date"
        return (value.date() if is_day else value).isoformat()
    if type(value) in (int, float):
        return _number(value, cell.number_format)
    return "" if value is None else str(unescape(str(value))).replace("\r\n", "\n")


def _number(value: float, number_format: str) -> str:
    """With the zeros that the sheet shows, as in the ids `007` and `1.10`, but never rounded."""
    if abs(value) >= 10**MOST_EXACT_DIGITS:
        return f"{value:.{MOST_EXACT_DIGITS - 1}E}"
    if fixed := _FIXED_DIGITS.fullmatch(number_format):
        shown = f"{value:0{len(number_format)}.{len(fixed[1] or '')}f}"
        if float(shown) == value:
            return shown
    return str(int(value) if value == int(value) else value)


@contextmanager
def _damage_explained(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise UserError(f"{name} is no readable xlsx file: save it as xlsx or CSV.") from error
