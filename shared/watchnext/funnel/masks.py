"""A request's flags by video. They are set back after use, so that no request's work grows with the catalogue."""

import numpy as np

from watchnext.live.jit import kernel


@kernel
def _set_back(videos: np.ndarray, allowed: np.ndarray, passed: np.ndarray, open_videos: np.ndarray) -> None:
    for video in videos:
        allowed[video], passed[video] = open_videos[video], False


class Masks:
    def __init__(self, open_videos: np.ndarray) -> None:
        self._open = open_videos
        self.allowed = open_videos.copy()  # what sources may propose
        self.passed = np.zeros(len(open_videos), bool)  # viewed, and not yet due again, or disliked
        self._changed: list[np.ndarray] = []

    def allow(self, videos: np.ndarray) -> None:
        self._changed.append(videos)
        self.allowed.put(videos, True)

    def forbid(self, videos: np.ndarray) -> None:
        """Whoever sets `passed` forbids those videos too, so that they are set back."""
        self._changed.append(videos)
        self.allowed.put(videos, False)

    def reset(self) -> None:
        while self._changed:
            _set_back(self._changed.pop(), self.allowed, self.passed, self._open)
