"""Viewers grouped by what they watch, each group with its own list."""

import numpy as np

from watchnext.models.impersonal import Impersonal
from watchnext.models.lists import VideoLists
from watchnext.models.method import Allowed, Arrays, Opinion, Taste
from watchnext.models.recent import Recent

RECENT = Recent(count=30, decay=0.9)
WHOLLY = np.ones(1, np.float32)


def nearest_cluster(arrays: Arrays, taste: Taste) -> int | None:
    """None where the history says nothing, as when no one had watched its videos."""
    videos, weights = RECENT(taste)
    position = weights @ arrays["directions"].take(videos, axis=0)
    return int((arrays["centres"] @ position).argmax()) if position.any() else None


class Clusters(Impersonal):
    def __init__(self, arrays: Arrays) -> None:
        self._arrays, self._lists = arrays, VideoLists(arrays)

    def consider(self, taste: Taste, allowed: Allowed, count: int) -> Opinion | None:
        if (cluster := nearest_cluster(self._arrays, taste)) is None:
            return None
        return self._lists.opinion(np.array([cluster], np.int32), WHOLLY, allowed, count)
