"""The SQLite file that metrics, the page and reports read. Kafka stays the source of truth."""
