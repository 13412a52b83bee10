"""Rows from an xlsx workbook."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import islice
from typing import IO, Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from neutrality.files.problems import Problems
from neutrality.files.row import Place, Row
from neutrality.files.tables import HEAD_ROWS, Cells, Hints, is_header, table_rows
from schemas.errors import UserError

MAX_UNPACKED_BYTES = 1_000_000_000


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
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield Place(name, number), [_as_text(value) for value in values]


def _as_text(value: object) -> str:
    """A cell as a CSV file would have it."""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(unescape(str(value))).replace("\r\n", "\n")


@contextmanager
def _damage_explained(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise UserError(f"{name} is no readable xlsx file: save it as xlsx or CSV.") from error
