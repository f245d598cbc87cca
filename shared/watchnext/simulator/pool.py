"""Weighted draws among the videos of a group, such as a channel, that are out by a given time."""

import numpy as np


class Pool:
    """Videos are rows in order of upload, so a span of time is a span of rows."""

    def __init__(self, groups: np.ndarray, weights: np.ndarray) -> None:
        self._rows = np.argsort(groups, kind="stable")
        self._keys = groups[self._rows] * len(groups) + self._rows
        self._weight_before = np.concatenate([[0], np.cumsum(weights[self._rows])])

    def draw(
        self, groups: np.ndarray, first_rows: np.ndarray, end_rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """A row of each group in [first, end), or -1 where it has none there."""
        bases = groups * len(self._rows)
        starts = np.searchsorted(self._keys, bases + first_rows)
        ends = np.searchsorted(self._keys, bases + end_rows)
        points = rng.uniform(self._weight_before[starts], self._weight_before[ends])
        places = np.searchsorted(self._weight_before, points, side="right") - 1
        return np.where(starts < ends, self._rows[np.minimum(places, ends - 1)], -1)
