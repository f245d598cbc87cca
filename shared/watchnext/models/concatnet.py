"""ConcatNet: how much a viewer met in training will like a video, in stars."""

import numpy as np

from watchnext.models.method import Allowed, Arrays, Opinion, Taste
from watchnext.models.network import Network


class ConcatNet:
    def __init__(self, arrays: Arrays) -> None:
        self._network = Network(arrays["network"])
        self._viewers, self._known = arrays["viewers"], arrays["known"]
        self._video_halves = arrays["video_halves"]  # each video's share of the first layer
        self._shortlist = arrays["shortlist"]

    def consider(self, taste: Taste, allowed: Allowed, count: int) -> Opinion | None:
        if not (0 <= taste.viewer < len(self._known) and self._known[taste.viewer]):
            return None
        viewer = self._viewers[taste.viewer : taste.viewer + 1]

        def score(rows: np.ndarray) -> np.ndarray:
            return self._network(viewer=viewer, video_halves=self._video_halves.take(rows, axis=0))

        if not count:
            return Opinion(self._shortlist[:0], score)
        rows = allowed.keep(self._shortlist if allowed.narrow_rows is None else allowed.narrow_rows)
        return Opinion(allowed.best(score(rows), count, rows), score)

    @staticmethod
    def forget(arrays: Arrays, viewers: np.ndarray) -> Arrays:
        known = arrays["known"] & ~np.isin(np.arange(len(arrays["known"])), viewers)
        return arrays | {"known": known, "viewers": np.where(known[:, None], arrays["viewers"], 0)}
