"""The part of a history that says most about what comes next."""

import numpy as np

from watchnext.models.method import Taste


class Recent:
    """Picks a viewer's latest views, each weighing `decay` times the one after it."""

    def __init__(self, count: int, decay: float) -> None:
        self._fading = (decay ** np.arange(count)[::-1]).astype(np.float32)

    def __call__(self, taste: Taste) -> tuple[np.ndarray, np.ndarray]:
        """Video rows, oldest first, and their weights. A disliked video weighs 0."""
        videos = taste.videos[-len(self._fading) :]
        return videos, taste.weights[-len(self._fading) :] * self.fading(len(videos))

    def fading(self, views: int) -> np.ndarray:
        return self._fading[len(self._fading) - views :]
