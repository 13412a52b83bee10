"""Metrics of model calls, the cache and the budget."""

from prometheus_client import Counter, Gauge, Histogram

from streams.metrics import SECONDS

MODEL_CALLS = Counter(
    "neutrality_model_calls_total", "Calls to the model, however they ended.", ["model"]
)
ERROR_KINDS = (
    "unreachable",
    "busy",
    "quota",
    "timeout",
    "rejected",
    "server",
    "refused",
    "unusable",
)
MODEL_ERRORS = Counter(
    "neutrality_model_errors_total",
    f"Calls that gave no rating. The kinds: {', '.join(ERROR_KINDS)}.",
    ["model", "kind"],
)
MODEL_SECONDS = Histogram(
    "neutrality_model_seconds", "Time that a call took.", ["model"], buckets=SECONDS
)
MODEL_CONCURRENCY = Gauge(
    "neutrality_model_concurrency", "Calls that this worker now allows in flight.", ["model"]
)
TOKENS = Counter(
    "neutrality_model_tokens_total",
    "Tokens that the server reported. The kinds do not overlap: input, cached, output.",
    ["model", "kind"],
)
COST = Counter(
    "neutrality_model_cost_usd_total",
    "What the reported tokens cost. It stays 0 for a model without a price.",
    ["model"],
)
CACHE_LOOKUPS = Counter(
    "neutrality_cache_lookups_total",
    "Look-ups of a reply, by result: hit or miss. Sharing a call in flight is a hit.",
    ["result"],
)
CACHE_ERRORS = Counter(
    "neutrality_cache_errors_total", "Reads and writes of the cache that failed and were skipped."
)
BUDGET_LIMIT = Gauge("neutrality_budget_limit_usd", "The daily budget. NaN without one.")
BUDGET_CLAIMED = Gauge(
    "neutrality_budget_claimed_usd",
    "What all workers have spent or set aside today, as this worker last saw it.",
)
BUDGET_PAUSED = Gauge("neutrality_budget_paused", "1 while this worker waits for budget, else 0.")

BUDGET_LIMIT.set(float("nan"))
for _result in ("hit", "miss"):
    CACHE_LOOKUPS.labels(_result)


def start_series(model: str) -> None:
    """A series that starts at 0 lets increase() see its first step."""
    for metric in (MODEL_CALLS, MODEL_SECONDS, COST):
        metric.labels(model)
    for kind in ERROR_KINDS:
        MODEL_ERRORS.labels(model, kind)
    for kind in ("input", "cached", "output"):
        TOKENS.labels(model, kind)
