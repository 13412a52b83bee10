"""Metrics of grouping."""

from prometheus_client import Counter

EMBEDDING_CALLS = Counter("neutrality_embedding_calls_total", "Calls to the embeddings server.")
EMBEDDING_ERRORS = Counter(
    "neutrality_embedding_errors_total", "Calls to the embeddings server that gave no vectors."
)
