"""Kafka plumbing: topics, the runner, the Faust adapter and the local broker."""
