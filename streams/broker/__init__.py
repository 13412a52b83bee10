"""The local broker: one real Apache Kafka node, for use without a cluster."""
