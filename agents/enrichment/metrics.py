"""Metrics of enrichment."""

from prometheus_client import Counter, Histogram

from schemas.enriched import FetchOutcome
from streams.metrics import SECONDS

FETCHES = Counter(
    "neutrality_fetches_total", "Enriched objects, by what became of their URL.", ["outcome"]
)
BAD_FIELDS = Counter(
    "neutrality_bad_fields_total", "Fields that were cut or left out, since their value is wrong."
)
FETCH_RETRIES = Counter(
    "neutrality_fetch_retries_total", "Requests that were repeated after a passing fault."
)
FETCH_SECONDS = Histogram(
    "neutrality_fetch_seconds",
    "Time to fetch one page, with the wait for its host.",
    buckets=SECONDS,
)
EXTRACTION_SECONDS = Histogram(
    "neutrality_extraction_seconds", "Time to extract the text of one page.", buckets=SECONDS
)

# Prometheus misses the first increase of a series that does not start at 0.
for outcome in FetchOutcome:
    FETCHES.labels(outcome)
