"""What a file's rows say about the columns in question, before any cell is read as a label."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from neutrality.files.ids import read_id
from neutrality.files.problems import Problems
from neutrality.files.row import Place, Row, column_key, is_missing
from neutrality.files.rows import read_rows
from neutrality.reports.details import Details, Source, read_details, read_source, sibling
from neutrality.reports.sampling import WEIGHT
from schemas.errors import BadInput
from schemas.levels import read_level

_WEIGHTS = (1e-9, 1e9)  # their fourth powers must stay finite


class Rejections(Problems):
    """Also remembers the rows, for the report to name."""

    def __init__(self) -> None:
        super().__init__()
        self.places: dict[Place, None] = {}

    def add(self, where: Row | Place, cause: str | ValueError | BadInput) -> None:
        super().add(where, cause)
        self.places[where.place if isinstance(where, Row) else where] = None


class Columns(NamedTuple):
    gold: str
    methods: Sequence[str]
    by: str | None = None
    weight: str | None = WEIGHT


class Cell(NamedTuple):
    place: Place
    column: str
    text: str | None
    level: int | None = None
    """Of an unrounded `value`: the level that the rule made of it."""
    source: Source | None = None


class Record(NamedTuple):
    gold: Cell
    predicted: tuple[Cell, ...]
    groups: tuple[str, ...]
    weight: float | None
    from_queue: bool
    details: Details | None


def read_records(
    path: Path, problems: Problems, columns: Columns, with_details: bool, needs_all: bool = True
) -> Iterator[tuple[Row, Record]]:
    """Without `needs_all`, only the methods' columns must exist."""
    gold, methods, by, weight = columns
    needed = [gold, *methods, by] if needs_all else methods
    for row in read_rows(path, problems, columns=[each for each in needed if each]):
        with problems.at(row):
            yield (
                row,
                Record(
                    weight=_weight(row, weight) if weight else None,
                    gold=Cell(row.place, gold, _text(row, gold, problems)),
                    predicted=tuple(_predicted(row, each, methods, problems) for each in methods),
                    groups=_groups(row.get(by)) if by else (),
                    from_queue=row.get("origin") == "review",
                    details=read_details(row, methods) if with_details else None,
                ),
            )


def without_repeats(rows: Iterable[tuple[Row, Record]]) -> tuple[list[Record], int]:
    """Of a rater's rows with one id the last, and how many were dropped.

    Other files may rightly repeat an id, with a row for each text or editor.
    """
    kept: dict[str | int, Record] = {}
    count = 0
    for count, (row, record) in enumerate(rows, 1):
        key = None
        if row.get("rater") is not None and row.has("rule"):  # `rater` alone may name a person
            with suppress(ValueError):  # a damaged id may stand for several objects
                key = read_id(row)
        kept[key or count] = record
    return list(kept.values()), count - len(kept)


def _predicted(row: Row, method: str, methods: Sequence[str], problems: Problems) -> Cell:
    level = None
    if column_key(method).rpartition(".")[2] == "value":
        with suppress(ValueError):
            level = read_level(row.get(sibling(method, "level")))
    text = _text(row, method, problems)
    return Cell(row.place, method, text, level, read_source(row, method, methods))


def _text(row: Row, column: str, problems: Problems) -> str | None:
    value = row.get(column)
    if isinstance(value, list | dict):
        problems.add(row, f"{column}: a list or an object is no label")
        return None
    if value is None:
        # Among categories, "none" is a name like any other.
        written = row.fields.get(column_key(column))
        return "none" if isinstance(written, str) and written.strip().lower() == "none" else None
    return str(value)


def _weight(row: Row, column: str) -> float | None:
    weight = row.number(column)
    if weight is not None and not _WEIGHTS[0] <= weight <= _WEIGHTS[1]:
        raise ValueError(f"{column}: {weight:g} is not above 0 and at most a billion")
    return weight


def _groups(value: object) -> tuple[str, ...]:
    values = value if isinstance(value, list) else [value]
    return tuple(" ".join(str(each).split()) for each in values if not is_missing(each))
