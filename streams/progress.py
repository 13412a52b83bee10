"""Whether the stages of this process are getting on: the basis of /healthz and /readyz."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from prometheus_client import REGISTRY
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from streams import metrics


@dataclass
class Progress:
    """One stage's state. Its reader keeps it current."""

    stage: str
    stall_seconds: float
    consuming: bool = False
    caught_up: bool = False
    """For a stage that keeps state: whether it has read what Kafka held at its start."""
    lag: int = 0
    oldest_unfinished: float | None = None
    """When the oldest record in hand was fetched, on the monotonic clock."""
    moved_at: float = field(default_factory=time.monotonic)
    """When the stage last finished a record, or last saw that it had nothing to do."""

    def finished(self, records: int = 1) -> None:
        metrics.RECORDS.labels(self.stage).inc(records)
        self.moved_at = time.monotonic()

    def idle(self) -> None:
        self.moved_at = time.monotonic()

    @property
    def stalled_for(self) -> float:
        return time.monotonic() - self.moved_at

    @property
    def oldest_age(self) -> float:
        return time.monotonic() - self.oldest_unfinished if self.oldest_unfinished else 0.0


_running: list[Progress] = []


@contextmanager
def tracked(stage: str, stall_seconds: float) -> Iterator[Progress]:
    progress = Progress(stage, stall_seconds)
    for counter in (metrics.RECORDS, metrics.DEAD_LETTERS):
        counter.labels(stage)  # a series that starts at 0 lets increase() see its first step
    _running.append(progress)
    try:
        yield progress
    finally:
        _running.remove(progress)


def consuming() -> set[str]:
    return {each.stage for each in _running if each.consuming}


def caught_up() -> set[str]:
    return {each.stage for each in _running if each.caught_up}


def stalled() -> set[str]:
    return {each.stage for each in _running if each.stalled_for > each.stall_seconds}


GAUGES: dict[str, tuple[str, Callable[[Progress], float]]] = {
    "neutrality_lag_records": (
        "Records in this worker's partitions that are not finished.",
        lambda progress: progress.lag,
    ),
    "neutrality_oldest_unfinished_seconds": (
        "How long this worker has held its oldest unfinished record.",
        lambda progress: progress.oldest_age,
    ),
    "neutrality_stalled_seconds": (
        "Time since the stage last finished a record or had nothing to do.",
        lambda progress: progress.stalled_for,
    ),
}


class _ProgressCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        for name, (meaning, read) in GAUGES.items():
            family = GaugeMetricFamily(name, meaning, labels=["stage"])
            for progress in list(_running):
                family.add_metric([progress.stage], read(progress))
            yield family


REGISTRY.register(_ProgressCollector())
