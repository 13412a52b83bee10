"""How values, levels and percentile ranks move from one rule to others."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from rich.table import Table

from neutrality.cli.tables import table
from schemas.levels import ALERT_LEVEL, LEVELS
from schemas.scored import NeutralityScore

MOST_MOVED = 10


class Result(NamedTuple):
    value: float
    level: int
    percentile: float
    """The share of the scored objects with a lower value, plus half of those with the same."""

    def __str__(self) -> str:
        return f"{self.value:.2f} / {self.level} / {self.percentile:.0f}"


class Comparison(NamedTuple):
    ids: list[str]
    results: dict[str, list[Result | None]]
    """By rule, with the one to compare with first. None where the rule gives no level."""

    def rows(self) -> Iterator[dict[str, Any]]:
        for at, object_id in enumerate(self.ids):
            each = {rule: results[at] for rule, results in self.results.items()}
            yield {"id": object_id, "rules": {r: s and s._asdict() for r, s in each.items()}}

    def tables(self) -> list[Table]:
        return [self._levels(), self._moves(), self._most_moved()]

    def _levels(self) -> Table:
        rows = []
        for rule, results in self.results.items():
            levels = Counter(each.level if each else None for each in results)
            mean = _mean([each.value for each in results if each])
            rows.append([rule, *(levels[level] for level in (*LEVELS, None)), mean])
        header = ["rule", *map(str, LEVELS), "no level", "mean value"]
        return table(f"Levels of {len(self.ids):,} objects", header, rows)

    def _moves(self) -> Table:
        first, *others = self.results
        columns = {}
        for rule in others:
            pairs = zip(self.results[first], self.results[rule], strict=True)
            both = [(old, new) for old, new in pairs if old and new]
            ranks = [abs(new.percentile - old.percentile) for old, new in both]
            columns[rule] = {
                "objects that both score": len(both),
                "level rises": sum(new.level > old.level for old, new in both),
                "level falls": sum(new.level < old.level for old, new in both),
                "starts to alert": sum(new.level <= ALERT_LEVEL < old.level for old, new in both),
                "stops alerting": sum(old.level <= ALERT_LEVEL < new.level for old, new in both),
                "value, mean move": _mean([abs(new.value - old.value) for old, new in both]),
                "percentile, mean move": _mean(ranks),
                "percentile, largest move": f"{max(ranks):.2f}" if ranks else "-",
            }
        names = next(iter(columns.values()))
        rows = [[name, *(column[name] for column in columns.values())] for name in names]
        return table(f"Moves from {first}", ["", *others], rows)

    def _most_moved(self) -> Table:
        by_object = list(zip(self.ids, zip(*self.results.values(), strict=True), strict=True))
        by_object.sort(key=lambda each: _spread(each[1]), reverse=True)
        rows = [[id_, *(s or "-" for s in each)] for id_, each in by_object[:MOST_MOVED]]
        return table("Most moved (value / level / percentile)", ["id", *self.results], rows)


def compare_rules(rules: Sequence[str], scores: Iterable[Sequence[NeutralityScore]]) -> Comparison:
    """`scores` has, for each object, its score by each of the rules."""
    ids = []
    verdicts: dict[str, list[tuple[float, int] | None]] = {rule: [] for rule in rules}
    for by_rule in scores:
        ids.append(by_rule[0].id)
        for each in by_rule:
            value, level = each.value, each.level
            verdicts[each.rule].append(None if value is None or level is None else (value, level))
    return Comparison(ids, {rule: _ranked(found) for rule, found in verdicts.items()})


def _ranked(verdicts: list[tuple[float, int] | None]) -> list[Result | None]:
    values = sorted(verdict[0] for verdict in verdicts if verdict)

    def percentile(value: float) -> float:
        return 50 * (bisect_left(values, value) + bisect_right(values, value)) / len(values)

    return [Result(*verdict, percentile(verdict[0])) if verdict else None for verdict in verdicts]


def _spread(results: Iterable[Result | None]) -> float:
    ranks = [each.percentile for each in results if each]
    return max(ranks, default=0) - min(ranks, default=0)


def _mean(values: list[float]) -> str:
    return f"{fmean(values):.2f}" if values else "-"
