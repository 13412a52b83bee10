"""Joins two runs' rows by their ids, so that both are measured on the same items."""

from pathlib import Path
from typing import NamedTuple

from neutrality.files.ids import read_id
from neutrality.files.problems import Problems
from neutrality.reports.dataset import same_label
from neutrality.reports.records import Columns, Record, read_records, without_repeats
from schemas.errors import UserError


class Matched(NamedTuple):
    records: list[Record]
    """Each with A's prediction, and then B's."""
    only_in: tuple[int, int]
    repeated: int
    """Rows that gave way to a later one with their id."""


def match(first: Path, second: Path, problems: Problems, columns: Columns) -> Matched:
    """`columns.methods` has A's column and B's. Either file may hold the other columns."""
    if first == second:
        kept, repeated = without_repeats(read_records(first, problems, columns, True))
        return Matched(kept, (0, 0), repeated)
    (a, repeated_in_a), (b, repeated_in_b) = (
        _by_id(path, problems, columns._replace(methods=[method]))
        for path, method in zip((first, second), columns.methods, strict=True)
    )
    shared = [key for key in a if key in b]
    if not shared:
        raise UserError(f"{first} and {second} have no id in common.")
    records = []
    for key in shared:
        with problems.at(b[key].gold.place):
            records.append(_joined(a[key], b[key]))
    if columns.by and not any(record.groups for record in records):
        raise UserError(f"Neither file has a value in the column {columns.by!r}.")
    only_in = len(a) - len(shared), len(b) - len(shared)
    return Matched(records, only_in, repeated_in_a + repeated_in_b)


def _by_id(path: Path, problems: Problems, columns: Columns) -> tuple[dict[str, Record], int]:
    """Of several rows with one id, the last counts. Also gives the number of the others."""
    records: dict[str, Record] = {}
    repeated = 0
    for row, record in read_records(path, problems, columns, True, needs_all=False):
        with problems.at(row):
            if (key := read_id(row)) is None:
                raise ValueError("the row has no id, by which to find it in the other file")
            repeated += key in records
            records[key] = record
    return records, repeated


def _joined(a: Record, b: Record) -> Record:
    """Raises ValueError if the two disagree on what they must share."""
    if a.gold.text and b.gold.text and not same_label(a.gold.text, b.gold.text):
        raise ValueError(
            f"{b.gold.column} is {b.gold.text[:60]!r}, but {a.gold.text[:60]!r} in {a.gold.place}"
        )
    if a.weight and b.weight and abs(a.weight / b.weight - 1) > 1e-3:
        raise ValueError(f"the weight is {b.weight:g}, but {a.weight:g} in {a.gold.place}")
    details = a.details
    if a.details and b.details:
        details = a.details._replace(
            title=a.details.title or b.details.title, reasons=a.details.reasons + b.details.reasons
        )
    return Record(
        gold=a.gold if a.gold.text else b.gold,
        predicted=a.predicted + b.predicted,
        groups=a.groups or b.groups,
        weight=a.weight or b.weight,
        from_queue=a.from_queue or b.from_queue,
        details=details,
    )
