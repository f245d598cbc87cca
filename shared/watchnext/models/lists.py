"""Stored lists of scored videos, and weighted sums of a few of them."""

from functools import partial

import numpy as np

from watchnext.live.jit import kernel
from watchnext.live.tally import add, entries, look_up, new_tally
from watchnext.models.method import Allowed, Arrays, Opinion


@kernel
def sum_lists(
    starts: np.ndarray,
    videos: np.ndarray,
    values: np.ndarray,
    size: int,
    lists: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A tally by video, of which there are `size`. Lists that weigh nothing add no keys."""
    total = 0
    for chosen in lists:
        total += starts[chosen + 1] - starts[chosen]
    keys, sums = new_tally(min(total, size))
    for place, chosen in enumerate(lists):
        if weights[place] > 0:
            for at in range(starts[chosen], starts[chosen + 1]):
                add(keys, sums, videos[at], weights[place] * values[at])
    return keys, sums


class VideoLists:
    def __init__(self, arrays: Arrays) -> None:
        self._lists = (arrays["list_starts"], arrays["list_videos"], arrays["list_values"])
        self._size = int(arrays["catalogue_size"][0])

    def tally(self, lists: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return sum_lists(*self._lists, self._size, lists, weights)

    def opinion(self, lists: np.ndarray, weights: np.ndarray, allowed: Allowed, count: int) -> Opinion | None:
        """Proposes only videos on these lists; others score 0. None if the lists are empty."""
        tally = self.tally(lists, weights)
        videos, scores = entries(*tally)
        return Opinion(allowed.best(scores, count, videos), partial(look_up, *tally)) if len(videos) else None
