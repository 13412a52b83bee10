"""Throughput, latency, scaling and memory on Kafka, beside the peers: `make bench`."""
