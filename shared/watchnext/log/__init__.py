"""The event log: Kafka, or a SQLite table that stands in for it."""
