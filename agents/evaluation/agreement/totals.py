"""Counters that are kept with the facts, so that neither a replay nor a rebuild changes them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from agents.evaluation.history import LATENCY_BOUNDS
from agents.evaluation.store.connection import Database, insert, select


@dataclass(frozen=True)
class Totals:
    alerts: dict[str, int]
    """Alerts raised, by cause."""
    latencies: dict[float, int]
    """Versions scored, by the least bound that their latency is within."""
    latency_seconds: float


def add(db: Database, changes: Mapping[str, int]) -> None:
    rows = [(name, n) for name, n in changes.items() if n]
    insert(db, "totals", rows, on_conflict="(name) DO UPDATE SET n = n + excluded.n")


def read(db: Database) -> Totals:
    found = Counter(dict(map(tuple, select(db, "name, n", "totals"))))
    return Totals(
        alerts={cause: found[cause] for cause in ("low_level", "refused")},
        latencies={bound: found[f"{bound} s"] for bound in LATENCY_BOUNDS},
        latency_seconds=found["ms"] / 1000,
    )
