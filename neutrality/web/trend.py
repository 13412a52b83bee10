"""Agreement over time, laid out for a plot. Positions are percentages of an axis."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from agents import statistics
from agents.evaluation import reader
from agents.evaluation.reader import MAIN_METRICS, Database
from agents.statistics import Confusion, Estimate, Label

PERIODS = 12


class Period(NamedTuple):
    start: date
    pairs: int
    metrics: dict[str, Estimate]
    constant_mae: float | None


class Axis(NamedTuple):
    low: float
    high: float

    @property
    def ticks(self) -> list[float]:
        return [self.low + (self.high - self.low) * step / 4 for step in range(5)]

    def at(self, value: float) -> str:
        """From the top, as in SVG."""
        return f"{100 * (self.high - max(value, self.low)) / (self.high - self.low):.1f}%"


class Trend(NamedTuple):
    unit: str
    periods: list[Period]
    """Oldest first, with no gaps."""
    axes: dict[str, Axis]


def trend(db: Database, today: date) -> Trend:
    """By week, or by day for as long as all pairs are from the last days."""
    monday = today - timedelta(today.weekday())
    days = reader.daily(db, since=monday - timedelta(weeks=PERIODS - 1))
    by_day = all((today - day).days < PERIODS for day in days)
    last, step = (today, timedelta(1)) if by_day else (monday, timedelta(7))
    cells: defaultdict[date, Counter[tuple[Label, Label]]] = defaultdict(Counter)
    for day, pairs in days.items():
        period = cells[day if by_day else day - timedelta(day.weekday())]
        for gold, level, n in zip(pairs.gold, pairs.predicted, pairs.counts, strict=True):
            period[pairs.labels[gold], pairs.labels[level]] += int(n)
    starts = [last - step * back for back in reversed(range(PERIODS))]
    periods = [_period(start, tuple(sorted(cells[start].items()))) for start in starts]

    errors = [value for each in periods for value in (*each.metrics["mae"][:3], each.constant_mae)]
    alphas = [value for each in periods for value in each.metrics["alpha_interval"][:3]]
    axes = {
        "mae": Axis(0, ceil(max(filter(None, errors), default=1))),
        "alpha_interval": Axis(-1 if min(filter(None, alphas), default=0) < 0 else 0, 1),
    }
    return Trend("day" if by_day else "week", periods, axes)


@lru_cache(maxsize=4 * PERIODS)
def _period(start: date, cells: tuple[tuple[tuple[Label, Label], int], ...]) -> Period:
    confusion = Confusion.from_cells((*pair, n) for pair, n in cells)
    constant = statistics.best_constant(confusion, ["mae"])["mae"].estimate.value
    return Period(start, confusion.n, statistics.estimate(confusion, MAIN_METRICS), constant)
