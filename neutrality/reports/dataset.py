"""Reads the labels to validate: numbers on any scale, or categories."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import NamedTuple
from unicodedata import normalize

from agents.statistics import Label
from neutrality.files.problems import Problems
from neutrality.files.row import is_missing, read_number
from neutrality.reports.details import Details, Source
from neutrality.reports.records import Columns, Record
from neutrality.reports.sampling import WEIGHT
from schemas.errors import UserError
from schemas.levels import LEVELS, LOW_LEVEL, is_low, read_level

NO_GROUP = "(none)"
_LARGEST = 1e50  # variances are multiplied, and must stay finite


class Item(NamedTuple):
    gold: Label | None
    predicted: tuple[Label | None, ...]
    """One for each method, like `levels` and `sources`."""
    levels: tuple[int | None, ...]
    """The predictions as whole levels, if they are numbers."""
    sources: tuple[Source | None, ...]
    weight: float
    groups: tuple[str, ...]
    from_queue: bool
    details: Details | None

    @property
    def is_low(self) -> bool:
        return is_low(nearest_level(self.gold))

    def as_levels(self) -> "Item":
        return self._replace(gold=nearest_level(self.gold), predicted=self.levels)

    def is_refused(self, method: int) -> bool:
        source = self.sources[method]
        return source is not None and source.refused

    def alerts(self, method: int, threshold: int) -> bool:
        """As in the service."""
        level = self.levels[method]
        return (level is not None and level <= threshold) or self.is_refused(method)


@dataclass(frozen=True)
class Dataset:
    gold: str
    methods: tuple[str, ...]
    by: str | None
    weight: str | None
    """The column of the weights, if there are any."""
    items: list[Item]
    """Those with a gold label."""
    unlabelled: list[Item]
    repeated: int
    """Rows that gave way to a later one with their id."""

    @property
    def without_gold(self) -> int:
        return len(self.unlabelled)

    @cached_property
    def from_queue(self) -> int:
        """The gold labels that were given on the editors' lists, which hold mostly alerts."""
        return sum(item.from_queue for item in self.items)

    @cached_property
    def labels(self) -> list[Label]:
        found = {label for item in self.items for label in (item.gold, *item.predicted)}
        return sorted(label for label in found if label is not None)

    @cached_property
    def numbers(self) -> list[float]:
        """The labels, if they are numbers."""
        return [label for label in self.labels if not isinstance(label, str)]

    @property
    def is_editors_scale(self) -> bool:
        numbers = self.numbers
        return bool(numbers) and numbers[0] >= LEVELS[0] and numbers[-1] <= LEVELS[-1]

    @property
    def has_alerts(self) -> bool:
        """Labels that never pass 2 are more likely another scale, such as 0 and 1."""
        is_rated = any(source for item in self.items for source in item.sources)
        return self.is_editors_scale and (self.numbers[-1] > LOW_LEVEL or is_rated)

    @cached_property
    def has_decimals(self) -> bool:
        return any(each % 1 for each in self.numbers)

    @cached_property
    def classes_are_levels(self) -> bool:
        """On the editors' scale, 3.875 is no class of its own."""
        return self.has_decimals and self.has_alerts

    @cached_property
    def groups(self) -> dict[str | None, list[Item]]:
        """All items under None, and then each group's."""
        groups: dict[str, list[Item]] = {}
        for item in self.items:
            for group in item.groups:
                groups.setdefault(group, []).append(item)
        return {None: self.items} | dict(sorted(groups.items()))


def nearest_level(label: Label | None) -> int | None:
    """A half goes down, as in the default rule."""
    return None if label is None or isinstance(label, str) else ceil(label - 0.5)


def label_records(
    records: Sequence[Record],
    problems: Problems,
    columns: Columns,
    allowed: Sequence[str],
    repeated: int,
) -> Dataset:
    """A value that is no label becomes a problem, and counts as missing."""
    cells = [cell for record in records for cell in (record.gold, *record.predicted)]
    texts = Counter(cell.text for cell in cells if cell.text is not None)
    read = _number if _are_numbers(Counter(allowed) or texts) else _category
    labels, causes = _labels(texts, read, allowed)
    for cell in cells:
        if cell.text in causes:
            problems.add(cell.place, f"{cell.column}: {causes[cell.text]}")
    has_weights = any(record.weight is not None for record in records)
    spellings: dict[str, str] = {}
    items: list[Item] = []
    unlabelled: list[Item] = []
    for record in records:
        gold = labels.get(record.gold.text)
        if has_weights and gold is not None and record.weight is None:
            problems.add(record.gold.place, f"{columns.weight}: empty, though other rows have one")
            continue
        predicted = tuple(labels.get(cell.text) for cell in record.predicted)
        levels = tuple(
            nearest_level(label) if label is None or cell.level is None else cell.level
            for cell, label in zip(record.predicted, predicted, strict=True)
        )
        item = Item(
            gold,
            predicted,
            levels,
            tuple(cell.source for cell in record.predicted),
            record.weight or 1.0,
            _groups(record.groups, spellings) if columns.by else (),
            record.from_queue,
            record.details,
        )
        (unlabelled if gold is None else items).append(item)
    if not items:
        raise UserError(f"No row has a label in the column {columns.gold!r}.")
    if not has_weights and columns.weight not in (None, WEIGHT):
        raise UserError(f"No row has a weight in the column {columns.weight!r}.")
    weight = columns.weight if has_weights else None
    return Dataset(
        columns.gold, tuple(columns.methods), columns.by, weight, items, unlabelled, repeated
    )


def _groups(names: Sequence[str], spellings: dict[str, str]) -> tuple[str, ...]:
    """An item with several disciplines, say, counts in each. A group keeps its first spelling."""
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


def same_label(first: str, second: str) -> bool:
    """One file may have `4`, and the other `4,0` or the level's caption."""
    try:
        return _number(first) == _number(second)
    except ValueError:
        return _category(first) == _category(second)
