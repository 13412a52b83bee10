"""Metrics that every agent has. `progress.py` adds those that describe this moment."""

from prometheus_client import Counter, Histogram

SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)

RECORDS = Counter("neutrality_records_total", "Records that a stage has finished.", ["stage"])
DEAD_LETTERS = Counter(
    "neutrality_dead_letters_total", "Records that a stage made dead letters.", ["stage"]
)
STAGE_SECONDS = Histogram(
    "neutrality_stage_seconds",
    "Time from starting a record until Kafka has confirmed its results.",
    ["stage"],
    buckets=SECONDS,
)
