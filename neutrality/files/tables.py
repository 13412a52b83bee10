"""Rows from CSV, and what CSV and workbooks share: finding the header."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from statistics import median_high

from neutrality.files.ids import with_whole_ids
from neutrality.files.problems import Problems
from neutrality.files.row import Place, Row, column_key
from neutrality.files.text import MAX_CHARS, check_decoded
from schemas.errors import UserError

Cells = list[str]
Hints = Collection[str]
"""Column keys by which a header is known."""

HEAD_ROWS = 50
"""The header is looked for in this many rows."""
_DELIMITERS = ",;\t|"
_TOTALS = re.compile(
    r"(?i)((grand )?total|sum|average|summe|(ins)?gesamt\w*|ergebnis|mittelwert):?"
    r"\s+-?\d[-\d\s.,%]*"
)


def csv_rows(lines: Iterator[str], name: str, hints: Hints, problems: Problems) -> Iterator[Row]:
    csv.field_size_limit(MAX_CHARS)
    head = list(islice(lines, 4 * HEAD_ROWS))
    if sum(line.count("\0") for line in head) > 3:  # more than a stray one
        raise UserError(f"{name} is not JSON, CSV or xlsx: save it as one of these.")
    delimiter = max(_DELIMITERS, key=lambda each: _fit(head, each, hints))
    records = _csv_records(chain(head, lines), delimiter, name, problems)
    return table_rows(records, hints, problems)


def table_rows(
    records: Iterable[tuple[Place, Cells]], hints: Hints, problems: Problems
) -> Iterator[Row]:
    return with_whole_ids(_rows_under_header(records, hints, problems))


def _rows_under_header(
    records: Iterable[tuple[Place, Cells]], hints: Hints, problems: Problems
) -> Iterator[Row]:
    filled = ((place, kept) for place, cells in records if (kept := _trimmed(cells)))
    head = list(islice(filled, HEAD_ROWS))
    if not head:
        return
    start = _header_index([cells for _, cells in head], hints)
    header_place, header = head[start]
    keys = [column_key(cell) for cell in header]
    if twice := [key for key, count in Counter(keys).items() if key and count > 1]:
        raise UserError(f"{header_place}: two columns are named {twice[0][:60]!r}. Rename one.")
    for place, cells in _without_totals(chain(head[start + 1 :], filled), problems):
        if len(cells) > len(keys):
            cause = (
                f"{len(cells)} cells, but the header in line {header_place.line} has {len(keys)}"
            )
            problems.add(
                place, f"{cause}: is a name missing, or a value with a delimiter unquoted?"
            )
        elif cells != header:  # files that were joined repeat it
            cells += [""] * (len(keys) - len(cells))
            fields = {key: cell or None for key, cell in zip(keys, cells, strict=True) if key}
            yield Row(fields, place, in_table=True)


def _without_totals(
    rows: Iterable[tuple[Place, Cells]], problems: Problems
) -> Iterator[tuple[Place, Cells]]:
    """A spreadsheet's sums under the table would count as one more item."""
    for row, following in pairwise(chain(rows, [None])):
        assert row
        place, cells = row
        if following is None and _TOTALS.fullmatch(" ".join(cells).strip()):
            problems.add(place, "this looks like a row of totals, and is left out: remove it")
        else:
            yield row


def is_header(cells: Cells, hints: Hints) -> bool:
    return any(column_key(cell) in hints for cell in cells if len(cell) < 200)


def _header_index(rows: list[Cells], hints: Hints) -> int:
    """A title above the header has none of the expected names, or is narrower than the table."""
    width = median_high(map(len, rows))
    return max(
        range(len(rows)),
        key=lambda index: (is_header(rows[index], hints), len(rows[index]) >= width),
    )


def _trimmed(cells: Cells) -> Cells:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _fit(lines: list[str], delimiter: str, hints: Hints) -> tuple[bool, float, int]:
    """How well a delimiter explains the lines. `csv.Sniffer` fails on titles and long texts."""
    rows: list[Cells] = []
    with suppress(csv.Error):
        rows.extend(filter(None, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
    rows_by_width = Counter(len(cells) for cells in rows if len(cells) > 1)
    width, count = max(rows_by_width.items(), key=lambda each: each[1], default=(1, 0))
    return any(is_header(cells, hints) for cells in rows), count / max(len(rows), 1), width


def _csv_records(
    lines: Iterable[str], delimiter: str, name: str, problems: Problems
) -> Iterator[tuple[Place, Cells]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        place = Place(name, reader.line_num + 1)
        try:
            cells = next(reader)
            check_decoded("".join(cells))
        except StopIteration:
            return
        except csv.Error as error:
            lost = f", so all up to line {reader.line_num} is skipped"
            extent = lost if reader.line_num > place.line else ""
            problems.add(place, f"a quotation mark is out of place{extent} ({error})")
        except ValueError as error:
            problems.add(place, error)
        else:
            yield place, cells
