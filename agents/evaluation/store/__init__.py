"""The SQLite file, and the log in Kafka that it is rebuilt from."""
