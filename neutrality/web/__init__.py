"""HTTP: the review page, the API, metrics and health."""
