"""Applying the log to the store: one body of logic for Faust, the embedded log and replays."""
