"""Metrics of the edu-sharing poller."""

from prometheus_client import Counter

NODES = Counter(
    "neutrality_sync_nodes_total",
    "Nodes that the poller came across: published, unchanged, invalid (no id, or too large) or "
    "unreachable (beyond what the search can list).",
    ["outcome"],
)
for outcome in ("published", "unchanged", "invalid", "unreachable"):
    NODES.labels(outcome)  # a series that starts at 0 lets increase() see its first step

ERRORS = Counter("neutrality_sync_errors_total", "Requests to edu-sharing that failed.")
