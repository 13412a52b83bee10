"""Counters that are kept with the facts, so that neither a replay nor a restart adds to them."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass

from agents.evaluation.facts import History
from agents.evaluation.store.database import Database, insert, select

LATENCY_BOUNDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 10800, float("inf"))
"""In seconds. The store holds a count for each, so changing them changes its format."""


@dataclass(frozen=True)
class Totals:
    alerts: dict[str, int]
    """Alerts raised, by cause."""
    latencies: dict[float, int]
    """Versions scored, by the least bound that their latency is within."""
    latency_seconds: float


def count(changes: Counter[tuple[str, str]], known: History, news: History) -> None:
    """Add what is new about one object. A version that is scored again is not."""
    raised = {each.alert_id for each in known.alerts}
    causes = {each.alert_id: each.cause for each in news.alerts if each.alert_id not in raised}
    changes.update(("alerts", cause) for cause in causes.values())

    versions = {(each.version_time, each.version_offset) for each in known.scores}
    for score in sorted(news.scores):
        version = score.version_time, score.version_offset
        if score.entered_at > 0 and version not in versions:
            versions.add(version)
            ms = max(0, score.scored_at - score.entered_at)  # the two clocks may differ
            changes["latencies", str(LATENCY_BOUNDS[bisect_left(LATENCY_BOUNDS, ms / 1000)])] += 1
            changes["latency_ms", ""] += ms


def add(db: Database, changes: Counter[tuple[str, str]]) -> None:
    rows = [(*key, n) for key, n in changes.items()]
    insert(db, "totals", rows, on_conflict="(name, label) DO UPDATE SET n = n + excluded.n")


def read(db: Database) -> Totals:
    found = Counter({(name, label): n for name, label, n in select(db, "name, label, n", "totals")})
    return Totals(
        alerts={cause: found["alerts", cause] for cause in ("low_level", "refused")},
        latencies={bound: found["latencies", str(bound)] for bound in LATENCY_BOUNDS},
        latency_seconds=found["latency_ms", ""] / 1000,
    )
