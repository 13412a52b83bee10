"""Reads the labels to validate: numbers on any scale, or categories."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from agents.statistics import Label
from neutrality.files.problems import Problems
from neutrality.files.row import Place, Row, column_key, is_missing, read_number
from neutrality.files.rows import read_rows
from neutrality.reports.details import Details, read_details
from schemas.levels import read_level

NO_GROUP = "(none)"
_LARGEST = 1e50  # variances are multiplied, and must stay finite


class Item(NamedTuple):
    gold: Label | None
    predicted: tuple[Label | None, ...]
    """One for each method."""
    groups: tuple[str, ...]
    details: Details | None


@dataclass(frozen=True)
class Dataset:
    gold: str
    methods: tuple[str, ...]
    by: str | None
    items: list[Item]
    """Those with a gold label."""
    without_gold: int

    @cached_property
    def labels(self) -> list[Label]:
        found = {label for item in self.items for label in (item.gold, *item.predicted)}
        return sorted(label for label in found if label is not None)

    @cached_property
    def numbers(self) -> list[float]:
        """The labels, if they are numbers."""
        return [label for label in self.labels if not isinstance(label, str)]

    @cached_property
    def groups(self) -> dict[str | None, list[Item]]:
        """All items under None, and then each group's."""
        groups: dict[str, list[Item]] = {}
        for item in self.items:
            for group in item.groups:
                groups.setdefault(group, []).append(item)
        return {None: self.items} | dict(sorted(groups.items()))


def read_dataset(
    path: Path,
    problems: Problems,
    gold: str,
    methods: Sequence[str],
    by: str | None = None,
    allowed: Sequence[str] = (),
    with_details: bool = False,
) -> Dataset:
    """A value that is no label becomes a problem, and counts as missing."""
    columns = [gold, *methods]
    rows: list[tuple[Place, list[str | None], tuple[str, ...], Details | None]] = []
    spellings: dict[str, str] = {}
    for row in read_rows(path, problems, columns=[*columns, by] if by else columns):
        cells = [_cell(row, column, problems) for column in columns]
        details = read_details(row, methods) if with_details else None
        rows.append((row.place, cells, _groups(row.get(by), spellings) if by else (), details))

    texts = Counter(cell for _, cells, _, _ in rows for cell in cells if cell is not None)
    read = _number if _are_numbers(Counter(allowed) or texts) else _category
    labels, causes = _labels(texts, read, allowed)
    items = []
    for place, cells, groups, details in rows:
        for column, cell in zip(columns, cells, strict=True):
            if cell in causes:
                problems.add(place, f"{column}: {causes[cell]}")
        gold_label, *predicted = map(labels.get, cells)
        if gold_label is not None:
            items.append(Item(gold_label, tuple(predicted), groups, details))
    return Dataset(gold, tuple(methods), by, items, len(rows) - len(items))


def _cell(row: Row, column: str, problems: Problems) -> str | None:
    value = row.get(column)
    if isinstance(value, list | dict):
        problems.add(row, f"{column}: a list or an object is no label")
        return None
    if value is None:
        # Among categories, "none" is a name like any other.
        written = row.fields.get(column_key(column))
        return "none" if isinstance(written, str) and written.strip().lower() == "none" else None
    return str(value)


def _groups(value: object, spellings: dict[str, str]) -> tuple[str, ...]:
    """An item with several disciplines, say, counts in each. A group keeps its first spelling."""
    values = value if isinstance(value, list) else [value]
    names = (" ".join(str(each).split()) for each in values if not is_missing(each))
    return tuple({spellings.setdefault(_category(name), name) for name in names}) or (NO_GROUP,)


def _are_numbers(texts: Counter[str]) -> bool:
    """A few stray words must not turn a scale into categories, nor one caption the reverse."""

    def count(read: Callable[[str], object]) -> int:
        readable = 0
        for text, times in texts.items():
            with suppress(ValueError):
                read(text)
                readable += times
        return readable

    return 3 * count(read_number) >= texts.total() or count(_number) == texts.total()


def _labels(
    texts: Counter[str], read: Callable[[str], Label | None], allowed: Sequence[str]
) -> tuple[dict[str | None, Label | None], dict[str | None, str]]:
    """The label of each distinct text, or the cause why it has none."""
    known: set[Label | None] = {None}
    for text in allowed:
        with suppress(ValueError):
            known.add(read(text))
    labels: dict[str | None, Label | None] = {}
    causes: dict[str | None, str] = {}
    for text in texts:
        try:
            label = read(text)
        except ValueError as error:
            causes[text] = str(error)
            continue
        if allowed and label not in known:
            causes[text] = f"{text[:60]!r} is not among the labels {', '.join(allowed)}"
        else:
            labels[text] = label
    return labels, causes


def _number(text: str) -> float | None:
    if is_missing(text):
        return None
    with suppress(ValueError):
        return read_level(text)
    number = read_number(text)
    if abs(number) > _LARGEST:
        raise ValueError(f"{text[:60]!r} is too large for a label")
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _category(text: str) -> str:
    return " ".join(normalize("NFC", text).lower().split())
