"""Redis and Kafka on this machine, fetched on first use without root."""
