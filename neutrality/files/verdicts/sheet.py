"""Streams rows into an xlsx workbook with one sheet.

openpyxl makes the workbook, with its header and styles. The rows are put into its XML here, since
openpyxl alone takes minutes for a large export.
"""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from html import escape
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel

from neutrality.files.verdicts.columns import COLUMNS, FORMULA_STARTS
from neutrality.files.workbooks import MAX_UNPACKED_BYTES
from schemas.errors import UserError

Cell = str | bool | int | float | datetime | None
"""A text has no control codes."""

MOST_ROWS = 1_048_576
_SHEET = "xl/worksheets/sheet1.xml"
_END_OF_ROWS = b"</sheetData>"
_LOOKS_ESCAPED = re.compile("_(?=x[0-9A-Fa-f]{4}_)")


class _Styles(NamedTuple):
    time: int
    stays_text: int
    """Also when someone edits the cell."""


@contextmanager
def open_sheet(
    file: IO[bytes], header: Sequence[str]
) -> Iterator[Callable[[Sequence[Cell]], None]]:
    """A function that appends a row. Raises UserError."""
    letters = [get_column_letter(number) for number, _ in enumerate(header, 1)]
    parts, styles = _empty_workbook(header, letters)
    head, _, tail = parts.pop(_SHEET).partition(_END_OF_ROWS)
    number, size = 1, sum(map(len, [head, tail, *parts.values()]))

    def append(cells: Sequence[Cell]) -> None:
        nonlocal number, size
        number += 1
        row = str(number)
        filled = [
            f'<c r="{letter}{row}"{_content(cell, styles)}</c>'
            for letter, cell in zip(letters, cells, strict=True)
            if cell is not None
        ]
        size += sheet.write(f'<row r="{row}">{"".join(filled)}</row>'.encode())
        if size >= MAX_UNPACKED_BYTES:
            raise UserError(
                f"The workbook would unpack to over {MAX_UNPACKED_BYTES:,} bytes. "
                "Nothing was written: write .csv or .jsonl, or choose fewer rows."
            )

    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for name, content in parts.items():
            book.writestr(name, content)
        with io.BufferedWriter(book.open(_SHEET, "w"), 1 << 18) as sheet:
            sheet.write(head)
            yield append
            sheet.write(_END_OF_ROWS + tail)


def _content(cell: Cell, styles: _Styles) -> str:
    if isinstance(cell, str):
        style = f' s="{styles.stays_text}"' if cell[:1] in FORMULA_STARTS else ""
        text = escape(_LOOKS_ESCAPED.sub("_x005F_", cell) if "_x" in cell else cell, quote=False)
        return f'{style} t="inlineStr"><is><t xml:space="preserve">{text}</t></is>'
    if isinstance(cell, bool):
        return f' t="b"><v>{cell:d}</v>'
    if isinstance(cell, datetime):
        return f' s="{styles.time}"><v>{to_excel(cell)}</v>'
    return f"><v>{cell}</v>"


def _empty_workbook(header: Sequence[str], letters: list[str]) -> tuple[dict[str, bytes], _Styles]:
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Neutralität")
    sheet.freeze_panes = "C2"
    sheet.auto_filter.ref = f"A1:{letters[-1]}1"
    names = [WriteOnlyCell(sheet, name) for name in header]
    for letter, cell in zip(letters, names, strict=True):
        sheet.column_dimensions[letter].width = COLUMNS.get(cell.value, 20)
        cell.font, cell.data_type = Font(name="Calibri", size=11, bold=True), "s"
    sheet.append(names)
    time, stays_text = WriteOnlyCell(sheet), WriteOnlyCell(sheet)
    time.number_format, stays_text.quotePrefix = "yyyy-mm-dd hh:mm", True
    styles = _Styles(time.style_id, stays_text.style_id)
    book.save(saved := io.BytesIO())
    with ZipFile(saved) as parts:
        return {name: parts.read(name) for name in parts.namelist()}, styles
