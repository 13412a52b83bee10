"""Metrics of evaluation. They are worked out when the store changes, never during a scrape."""

from collections.abc import Iterator, Mapping
from itertools import accumulate
from math import nan
from typing import NamedTuple, get_args

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from agents.evaluation.agreement.summary import MAIN_METRICS, Agreement, Summary, Switch
from agents.evaluation.agreement.totals import Totals
from agents.statistics import METRICS, Estimate
from schemas.verdicts import QueueName


class Family(NamedTuple):
    meaning: str
    labels: tuple[str, ...] = ()


class Subject(NamedTuple):
    """Something that is compared. It has a gauge for each metric, `_pairs` and `_bounds`."""

    what: str
    labels: tuple[str, ...]
    metrics: tuple[str, ...]


Sample = tuple[str, tuple[str, ...], float | None]
"""A gauge's name without the prefix, its labels' values, and its value."""

_MEANINGS = {name: metric.meaning for name, metric in METRICS.items()} | {
    "alert_precision": "Of the objects that alert, the share that editors gave 2 or less.",
    "alert_recall": "Of the editorial scores of 2 or less, the share that alerts.",
    "mae_over_baseline": "MAE minus that of the best constant guess: under 0 beats guessing.",
}
_TOTAL = ("window", "text")
_METHOD = ("window", "rater", "rule")
_SWITCH = ("window", "from_rater", "from_rule", "rater", "rule")
_BRIEF = (*MAIN_METRICS, "mae_over_baseline")
_WITH_ALERT = (*MAIN_METRICS, "alert_precision", "alert_recall")

_SUBJECTS = {
    "agreement": Subject("Levels against editorial scores", _TOTAL, tuple(_MEANINGS)),
    "discipline": Subject("Verdicts of one discipline", ("window", "discipline"), _BRIEF),
    "rater": Subject("Verdicts of one rater and rule", _METHOD, _BRIEF),
    "audit": Subject("Verdicts against blind audit scores", ("window",), _BRIEF),
    "editors": Subject("Editors against each other", ("window",), MAIN_METRICS),
    "shadow": Subject("Verdicts of a shadow method", _METHOD, _WITH_ALERT),
    "shadow_live": Subject("Live verdicts on a shadow method's pairs", _METHOD, _WITH_ALERT),
    "shadow_difference": Subject("Shadow minus live, on the same pairs", _METHOD, MAIN_METRICS),
    "switch_before": Subject("Verdicts before a switch of method", _SWITCH, _WITH_ALERT),
    "switch_after": Subject("Verdicts after a switch, on the same pairs", _SWITCH, _WITH_ALERT),
    "switch_difference": Subject("After a switch minus before it", _SWITCH, MAIN_METRICS),
}


def _subject_gauges(prefix: str, subject: Subject) -> Iterator[tuple[str, Family]]:
    what, labels, metrics = subject
    yield f"{prefix}_pairs", Family(f"{what}. The number of pairs.", labels)
    for name in metrics:
        yield f"{prefix}_{name}", Family(f"{what}. {_MEANINGS[name]}", labels)
    bounds = f"{what}. The `low` and `high` bound of each metric's 95% interval."
    yield f"{prefix}_bounds", Family(bounds, (*labels, "metric", "bound"))


_GAUGES = {
    **dict(gauge for each in _SUBJECTS.items() for gauge in _subject_gauges(*each)),
    **{
        f"baseline_{name}": Family(f"The best constant guess. {_MEANINGS[name]}", _TOTAL)
        for name in METRICS
    },
    "confusion_pairs": Family("The confusion matrix.", (*_TOTAL, "editorial", "level")),
    "audit_low_objects": Family("Audited objects with an audit score of 2 or less.", ("window",)),
    "audit_missed_share": Family(
        "Of the objects with an audit score of 2 or less, the share that raises no alert.",
        ("window",),
    ),
    "audit_low_share": Family(
        "Of the audited objects, the share with an audit score of 2 or less.", ("window",)
    ),
    "switch_objects": Family("Objects that one method has rated, and then another.", _SWITCH),
    "switch_changed_objects": Family("Those of them that got another level.", _SWITCH),
    "switch_before_alerting_objects": Family("Those whose level alerted before.", _SWITCH),
    "switch_after_alerting_objects": Family("Those whose level alerts now.", _SWITCH),
    "objects": Family(
        "Objects, by their status and the time of their texts' first score.", ("window", "status")
    ),
    "levels": Family(
        "Objects, by their level and the time of their texts' first score.", ("window", "level")
    ),
    "unread_objects": Family(
        "Objects that were not read and rated in full, by cause and time of their first score.",
        ("window", "cause"),
    ),
    "queue_entries": Family(
        "Entries on the editors' lists: low, unrated and incomplete. Copies count once.", ("list",)
    ),
    "coverage": Family("The share of the objects that got a level.", ("window",)),
    "evaluation_catching_up": Family(
        "1 until the store holds what Kafka held at the start. Until then its figures are partial."
    ),
}
_ALERTS = "neutrality_alerts_raised_total"
_LATENCY = "neutrality_end_to_end_seconds"

FAMILIES = {f"neutrality_{name}": family for name, family in _GAUGES.items()} | {
    _ALERTS: Family("Alerts raised, each counted once.", ("cause",)),
    _LATENCY: Family("Time from an object's arrival in Kafka to its first score there."),
}


class EvaluationCollector(Collector):
    """Serves what it was last shown. An undefined figure is NaN."""

    def __init__(self) -> None:
        self._families: list[Metric] = []

    def describe(self) -> list[Metric]:
        return [*_gauges().values(), *_counters(None)]

    def collect(self) -> list[Metric]:
        return self._families

    def show(
        self,
        summaries: Mapping[str, Summary],
        totals: Totals,
        waiting: Mapping[QueueName, int],
        caught_up: bool,
    ) -> None:
        gauges = _gauges()
        gauges["evaluation_catching_up"].add_metric([], not caught_up)
        for name in get_args(QueueName):
            gauges["queue_entries"].add_metric([name], waiting.get(name, 0))
        for window, summary in summaries.items():
            for name, labels, value in _samples(summary):
                gauges[name].add_metric([window, *labels], nan if value is None else value)
        # While a store is rebuilt its counters climb from 0 again, and must not be seen doing so.
        self._families = [*gauges.values(), *_counters(totals if caught_up else None)]


def _gauges() -> dict[str, GaugeMetricFamily]:
    return {
        name: GaugeMetricFamily(f"neutrality_{name}", meaning, labels=labels)
        for name, (meaning, labels) in _GAUGES.items()
    }


def _counters(totals: Totals | None) -> list[Metric]:
    alerts = CounterMetricFamily(
        _ALERTS, FAMILIES[_ALERTS].meaning, labels=FAMILIES[_ALERTS].labels
    )
    latency = HistogramMetricFamily(_LATENCY, FAMILIES[_LATENCY].meaning)
    if totals:
        for cause, n in totals.alerts.items():
            alerts.add_metric([cause], n)
        bounds = map(floatToGoString, totals.latencies)
        buckets = list(zip(bounds, accumulate(totals.latencies.values()), strict=True))
        latency.add_metric([], buckets, totals.latency_seconds)
    return [alerts, latency]


def _samples(summary: Summary) -> Iterator[Sample]:
    """One window's samples, without the window's label."""
    for text, agreement in summary.texts.items():
        yield from _agreement("agreement", (text,), agreement)
        for name, guess in agreement.baseline.items():
            yield f"baseline_{name}", (text,), guess.estimate.value
        for editorial, row in enumerate(agreement.matrix):
            for level, n in enumerate(row):
                yield "confusion_pairs", (text, str(editorial), str(level)), n
    for discipline, agreement in summary.disciplines.items():
        yield from _agreement("discipline", (discipline,), agreement)
    for method, agreement in summary.raters.items():
        yield from _agreement("rater", method, agreement)
    for method, each in summary.shadows.items():
        yield from _agreement("shadow", method, each.shadow)
        yield from _agreement("shadow_live", method, each.live)
        yield from _subject("shadow_difference", method, each.live.pairs, each.difference)
    for (before, after), switch in summary.switches.items():
        yield from _switch((*before, *after), switch)
    yield from _agreement("editors", (), summary.editors)
    yield from _agreement("audit", (), summary.audit)
    yield "audit_low_objects", (), summary.audit_outcomes.low
    for name in ("missed_share", "low_share"):
        yield from _estimate("audit", name, (), summary.audit.metrics[name])
    yield from (("objects", (status,), n) for status, n in summary.objects.items())
    yield from (("levels", (str(level),), n) for level, n in summary.levels.items())
    yield from (("unread_objects", (cause,), n) for cause, n in summary.unread.items() if n)
    yield "coverage", (), summary.coverage.value


def _switch(labels: tuple[str, ...], switch: Switch) -> Iterator[Sample]:
    yield "switch_objects", labels, switch.objects
    yield "switch_changed_objects", labels, switch.changed
    yield "switch_before_alerting_objects", labels, switch.alerting_before
    yield "switch_after_alerting_objects", labels, switch.alerting_after
    yield from _agreement("switch_before", labels, switch.before)
    yield from _agreement("switch_after", labels, switch.after)
    yield from _subject("switch_difference", labels, switch.after.pairs, switch.difference)


def _agreement(prefix: str, labels: tuple[str, ...], agreement: Agreement) -> Iterator[Sample]:
    return _subject(prefix, labels, agreement.pairs, agreement.metrics)


def _subject(
    prefix: str, labels: tuple[str, ...], pairs: int, estimates: Mapping[str, Estimate]
) -> Iterator[Sample]:
    yield f"{prefix}_pairs", labels, pairs
    for name in _SUBJECTS[prefix].metrics:
        yield from _estimate(prefix, name, labels, estimates[name])


def _estimate(
    prefix: str, name: str, labels: tuple[str, ...], estimate: Estimate
) -> Iterator[Sample]:
    yield f"{prefix}_{name}", labels, estimate.value
    yield f"{prefix}_bounds", (*labels, name, "low"), estimate.low
    yield f"{prefix}_bounds", (*labels, name, "high"), estimate.high
