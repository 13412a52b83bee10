"""The agreement figures of each window, from the store's counts."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from typing import get_args

from agents import statistics
from agents.evaluation.agreement import window_counts
from agents.evaluation.agreement.outcomes import Outcomes
from agents.evaluation.agreement.pairs import NO_LEVEL, Dimension
from agents.evaluation.agreement.window_counts import Counts
from agents.evaluation.methods import MOST_METHODS
from agents.evaluation.settings import ALL_TIME, EvaluationSettings, span_of
from agents.evaluation.store import verdicts
from agents.evaluation.store.connection import Database
from agents.statistics import Confusion, Estimate, Guess
from agents.statistics.rare_levels import estimate_with_rare_levels
from schemas.base import DAY_MS, from_epoch_ms, now_ms
from schemas.enriched import TEXT_KINDS
from schemas.levels import LEVELS
from schemas.scored import UNREAD_CAUSES, Status

MAIN_METRICS = ("mae", "alpha_interval")
"""Those that breakdowns have. The totals have all."""
MOST_SHADOWS = 3
MOST_SWITCHES = 3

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
    """Also `mae_over_baseline`, and the shares of `Outcomes`."""
    baseline: dict[str, Guess]


@dataclass(frozen=True)
class Comparison:
    """A shadow method and the live one, on the same pairs."""

    shadow: Agreement
    live: Agreement
    difference: dict[str, Estimate]
    """Shadow minus live."""


@dataclass(frozen=True)
class Switch:
    """Objects whose texts one method has rated, and then another. Some have an editorial score."""

    objects: int
    changed: int
    """Those that got another level."""
    alerting_before: int
    alerting_after: int
    before: Agreement
    after: Agreement
    difference: dict[str, Estimate]
    """After minus before."""


@dataclass(frozen=True)
class Summary:
    """One window. Objects are in it by their texts' first score, pairs by the editor's time."""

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
    left_out: dict[str, int]
    """How many more `disciplines` and `raters` have pairs."""
    switches: dict[tuple[Method, Method], Switch]
    """By the method before and after. An object is in the window by the time of its switch."""
    shadows: dict[Method, Comparison]
    editors: Agreement
    audit: Agreement
    outcomes: Outcomes
    """Unlike the pairs, with the objects that have no level."""
    audit_outcomes: Outcomes


def summarise(
    db: Database, settings: EvaluationSettings, now: int | None = None, only: str = ""
) -> dict[str, Summary]:
    """Each window's figures, or `only` one's, by name. Counts seen lately cost no bootstrap."""
    now = now or now_ms()
    wanted = [only] if only else settings.windows
    whole = set(Dimension) - {Dimension.DAY}
    to_rank = {Dimension.RATER, Dimension.SHADOW, Dimension.SWITCH, Dimension.DISCIPLINE}
    counts = {
        name: window_counts.read(db, span_of(name), now, whole if name in wanted else to_rank)
        for name in settings.windows
    }
    ranked = [counts[name] for name in settings.windows]
    # A new rater matters most while it has few pairs, so the shortest window chooses first.
    shown = {
        dimension: _largest([each[dimension] for each in windows], most)
        for dimension, windows, most in (
            (Dimension.RATER, ranked, MOST_METHODS),
            (Dimension.SHADOW, ranked, MOST_SHADOWS),
            (Dimension.SWITCH, ranked, MOST_SWITCHES),
            (Dimension.DISCIPLINE, [counts[ALL_TIME]], settings.most_disciplines),
        )
    }
    alert_level = verdicts.alert_level(db)
    return {name: _summary(counts[name], shown, alert_level) for name in wanted}


def daily(db: Database, since: date) -> dict[date, Confusion]:
    """The pairs of each day (UTC) that has any, oldest first: what a trend is drawn from."""
    found = window_counts.read(db, span_of(ALL_TIME), now_ms(), [Dimension.DAY])[Dimension.DAY]
    days = {from_epoch_ms(int(number) * DAY_MS).date(): each for number, each in found.items()}
    return {day: Confusion.from_cells(_cells(days[day])) for day in sorted(days) if day >= since}


def _summary(
    counts: dict[Dimension, dict[str, Counts]], shown: dict[Dimension, list[str]], alert_level: int
) -> Summary:
    def agreement(dimension: Dimension, name: str = "") -> Agreement:
        names = tuple(statistics.METRICS) if dimension is Dimension.TEXT else MAIN_METRICS
        return _agreement(_cells(counts[dimension][name]), names, alert_level)

    def left_out(dimension: Dimension) -> int:
        return len(counts[dimension].keys() - shown[dimension])

    statuses = counts[Dimension.STATUS]
    objects = {status: _size(statuses[status]) for status in get_args(Status)}
    by_level = {level: n for (_, level, _), n in statuses["scored"].items()}
    outcomes, audited = _outcomes(counts[Dimension.ALERT]), _outcomes(counts[Dimension.AUDIT_ALERT])
    of_catalogue = _of_catalogue(_cells(counts[Dimension.AUDIT][""]))
    return Summary(
        objects=objects,
        levels={level: by_level.get(level, 0) for level in LEVELS},
        coverage=statistics.share(objects["scored"], sum(objects.values())),
        unread={cause: _size(counts[Dimension.UNREAD][cause]) for cause in UNREAD_CAUSES},
        texts={
            "verdict": _with(agreement(Dimension.TEXT, "verdict"), outcomes.shares),
            **{name: agreement(Dimension.TEXT, name) for name in TEXT_KINDS},
        },
        disciplines={
            name: agreement(Dimension.DISCIPLINE, name) for name in shown[Dimension.DISCIPLINE]
        },
        raters={_method(name): agreement(Dimension.RATER, name) for name in shown[Dimension.RATER]},
        left_out={
            "disciplines": left_out(Dimension.DISCIPLINE),
            "raters": left_out(Dimension.RATER),
        },
        switches={
            _methods(name): _switch(counts[Dimension.SWITCH][name], alert_level)
            for name in shown[Dimension.SWITCH]
        },
        shadows={
            _method(name): _comparison(counts[Dimension.SHADOW][name], alert_level)
            for name in shown[Dimension.SHADOW]
        },
        editors=agreement(Dimension.EDITORS),
        audit=_with(agreement(Dimension.AUDIT), audited.shares | of_catalogue),
        outcomes=outcomes,
        audit_outcomes=audited,
    )


@lru_cache(maxsize=1024)
def _agreement(cells: Cells, names: tuple[str, ...], alert_level: int) -> Agreement:
    confusion = Confusion.from_cells(cells)
    matrix = [[0 for _ in LEVELS] for _ in LEVELS]
    for editorial, level, n in cells:
        matrix[editorial][level] = n
    metrics = (
        statistics.estimate(confusion, names)
        | Outcomes.of((editorial, level <= alert_level, n) for editorial, level, n in cells).shares
        | {"mae_over_baseline": statistics.against_constant(confusion, "mae")}
    )
    return Agreement(confusion.n, matrix, metrics, statistics.best_constant(confusion, names))


@lru_cache(maxsize=32)
def _of_catalogue(cells: Cells) -> dict[str, Estimate]:
    return estimate_with_rare_levels(Confusion.from_cells(cells), MAIN_METRICS)


def _with(agreement: Agreement, metrics: dict[str, Estimate]) -> Agreement:
    return replace(agreement, metrics=agreement.metrics | metrics)


def _outcomes(series: dict[str, Counts]) -> Outcomes:
    return Outcomes.of(
        (editorial, name == "alert", n)
        for name, counts in series.items()
        for (editorial, _, _), n in counts.items()
    )


def _comparison(counts: Counts, alert_level: int) -> Comparison:
    shadow_first = _swapped(counts)
    return Comparison(
        shadow=_agreement(_cells(shadow_first), MAIN_METRICS, alert_level),
        live=_agreement(_cells(counts), MAIN_METRICS, alert_level),
        difference=_difference(frozenset(shadow_first.items())),
    )


def _switch(counts: Counts, alert_level: int) -> Switch:
    paired = {cell: n for cell, n in counts.items() if cell[0] != NO_LEVEL}
    return Switch(
        objects=_size(counts),
        changed=sum(n for (_, after, before), n in counts.items() if after != before),
        alerting_before=sum(n for (_, _, before), n in counts.items() if before <= alert_level),
        alerting_after=sum(n for (_, after, _), n in counts.items() if after <= alert_level),
        before=_agreement(_cells(_swapped(paired)), MAIN_METRICS, alert_level),
        after=_agreement(_cells(paired), MAIN_METRICS, alert_level),
        difference=_difference(frozenset(paired.items())),
    )


@lru_cache(maxsize=128)
def _difference(counts: frozenset[tuple[tuple[int, int, int], int]]) -> dict[str, Estimate]:
    return statistics.compare(dict(counts), MAIN_METRICS)


def _swapped(counts: Counts) -> Counts:
    return {(editorial, other, level): n for (editorial, level, other), n in counts.items()}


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


def _methods(name: str) -> tuple[Method, Method]:
    rater, rule, after = name.split("\n", 2)
    return (rater, rule), _method(after)
