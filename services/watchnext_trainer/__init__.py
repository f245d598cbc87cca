"""The trainer service: archives the log and retrains the models."""
