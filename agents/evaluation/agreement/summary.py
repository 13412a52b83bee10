"""The agreement figures of each window, from the store's counts."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import get_args

from agents import statistics
from agents.evaluation.agreement import window_counts
from agents.evaluation.agreement.pairs import Dimension
from agents.evaluation.agreement.window_counts import Counts
from agents.evaluation.settings import ALL_TIME, EvaluationSettings, span_of
from agents.evaluation.store.connection import Database
from agents.statistics import Confusion, Estimate, Guess
from schemas.base import DAY_MS, from_epoch_ms, now_ms
from schemas.enriched import TEXT_KINDS
from schemas.levels import LEVELS
from schemas.scored import UNREAD_CAUSES, Status

MAIN_METRICS = ("mae", "alpha_interval")
"""Those that breakdowns have. The totals have all."""
MOST_RATERS = 5
MOST_SHADOWS = 3

Cells = tuple[tuple[int, int, int], ...]
"""Editorial score, level and count."""
Method = tuple[str, str]
"""A rater and a rule."""


@dataclass(frozen=True)
class Agreement:
    pairs: int
    matrix: list[list[int]]
    """The editorial score by row, and the level by column."""
    metrics: dict[str, Estimate]
    """Also `alert_precision`, `alert_recall` and `mae_over_baseline`."""
    baseline: dict[str, Guess]


@dataclass(frozen=True)
class Comparison:
    """A shadow method and the live one, on the same pairs."""

    shadow: Agreement
    live: Agreement
    difference: dict[str, Estimate]
    """Shadow minus live."""


@dataclass(frozen=True)
class Summary:
    """One window. Objects are in it by the time of their score, pairs by the editor's time."""

    objects: dict[str, int]
    """By status."""
    levels: dict[int, int]
    coverage: Estimate
    unread: dict[str, int]
    """Objects that were not read and rated in full, by cause. One may have several."""
    texts: dict[str, Agreement]
    """For `verdict`, `description` and `full_text`."""
    disciplines: dict[str, Agreement]
    raters: dict[Method, Agreement]
    shadows: dict[Method, Comparison]
    editors: Agreement
    audit: Agreement
    audit_low: int
    """Audited objects that an editor gave level 2 or less."""
    missed_share: Estimate
    """The share of those that raise no alert."""


def summarise(
    db: Database, settings: EvaluationSettings, now: int | None = None
) -> dict[str, Summary]:
    """Each window's figures, by its name. Counts that were seen lately cost no bootstrap."""
    now = now or now_ms()
    dimensions = set(Dimension) - {Dimension.DAY}
    counts = {
        name: window_counts.read(db, span_of(name), now, dimensions) for name in settings.windows
    }
    ranked = [counts[name] for name in settings.windows]
    # A new rater matters most while it has few pairs, so the shortest window chooses first.
    raters = _largest([each[Dimension.RATER] for each in ranked], MOST_RATERS)
    shadows = _largest([each[Dimension.SHADOW] for each in ranked], MOST_SHADOWS)
    disciplines = _largest([counts[ALL_TIME][Dimension.DISCIPLINE]], settings.most_disciplines)
    return {name: _summary(each, disciplines, raters, shadows) for name, each in counts.items()}


def daily(db: Database, since: date) -> dict[date, Confusion]:
    """The pairs of each day (UTC) that has any, oldest first: what a trend is drawn from."""
    found = window_counts.read(db, span_of(ALL_TIME), now_ms(), [Dimension.DAY])[Dimension.DAY]
    days = {from_epoch_ms(int(number) * DAY_MS).date(): each for number, each in found.items()}
    return {day: Confusion.from_cells(_cells(days[day])) for day in sorted(days) if day >= since}


def _summary(
    counts: dict[Dimension, dict[str, Counts]],
    disciplines: list[str],
    raters: list[str],
    shadows: list[str],
) -> Summary:
    def agreement(dimension: Dimension, name: str = "") -> Agreement:
        names = tuple(statistics.METRICS) if dimension is Dimension.TEXT else MAIN_METRICS
        return _agreement(_cells(counts[dimension][name]), names)

    statuses, audit_low = counts[Dimension.STATUS], counts[Dimension.AUDIT_LOW]
    objects = {status: _size(statuses[status]) for status in get_args(Status)}
    by_level = {level: n for (_, level, _), n in statuses["scored"].items()}
    missed, caught = _size(audit_low["missed"]), _size(audit_low["caught"])
    return Summary(
        objects=objects,
        levels={level: by_level.get(level, 0) for level in LEVELS},
        coverage=statistics.share(objects["scored"], sum(objects.values())),
        unread={cause: _size(counts[Dimension.UNREAD][cause]) for cause in UNREAD_CAUSES},
        texts={name: agreement(Dimension.TEXT, name) for name in ("verdict", *TEXT_KINDS)},
        disciplines={name: agreement(Dimension.DISCIPLINE, name) for name in disciplines},
        raters={_method(name): agreement(Dimension.RATER, name) for name in raters},
        shadows={
            _method(name): _comparison(frozenset(counts[Dimension.SHADOW][name].items()))
            for name in shadows
        },
        editors=agreement(Dimension.EDITORS),
        audit=agreement(Dimension.AUDIT),
        audit_low=missed + caught,
        missed_share=statistics.share(missed, missed + caught, "no audit has found a low level"),
    )


@lru_cache(maxsize=1024)
def _agreement(cells: Cells, names: tuple[str, ...]) -> Agreement:
    confusion = Confusion.from_cells(cells)
    matrix = [[0 for _ in LEVELS] for _ in LEVELS]
    for editorial, level, n in cells:
        matrix[editorial][level] = n
    metrics = (
        statistics.estimate(confusion, names)
        | statistics.alert_quality(confusion)
        | {"mae_over_baseline": statistics.against_constant(confusion, "mae")}
    )
    return Agreement(confusion.n, matrix, metrics, statistics.best_constant(confusion, names))


@lru_cache(maxsize=64)
def _comparison(counts: frozenset[tuple[tuple[int, int, int], int]]) -> Comparison:
    shadow_first = {(editorial, shadow, live): n for (editorial, live, shadow), n in counts}
    return Comparison(
        shadow=_agreement(_cells(shadow_first), MAIN_METRICS),
        live=_agreement(_cells(dict(counts)), MAIN_METRICS),
        difference=statistics.compare(dict(shadow_first.items()), MAIN_METRICS),
    )


def _cells(counts: Counts) -> Cells:
    pairs: Counter[tuple[int, int]] = Counter()
    for (editorial, level, _), n in counts.items():
        pairs[editorial, level] += n
    return tuple(sorted((*pair, n) for pair, n in pairs.items()))


def _largest(windows: Collection[dict[str, Counts]], most: int) -> list[str]:
    """The names with the most pairs in the first window, then in the next, and so on."""
    names = sorted({name for window in windows for name in window})
    names.sort(key=lambda name: [-_size(window.get(name, {})) for window in windows])
    return names[:most]


def _size(counts: Counts) -> int:
    return sum(counts.values())


def _method(name: str) -> Method:
    rater, _, rule = name.partition("\n")
    return rater, rule
