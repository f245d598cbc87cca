"""Trained methods as they are served: arrays in, scores out, no torch."""
