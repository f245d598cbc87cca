"""The processor service: applies the log to Redis."""
