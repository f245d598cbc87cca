"""User-based neighbours: what was watched by the viewers most like this one, as this one is now.

Stored viewers are known by their place: they are in order of cluster, so a cluster is a range of places.
"""

from math import sqrt

import numpy as np
from scipy.sparse import csr_matrix

from watchnext.live.jit import kernel
from watchnext.live.top import top_allowed
from watchnext.models.clusters import nearest_cluster
from watchnext.models.lists import VideoLists
from watchnext.models.method import Allowed, Arrays, Opinion, Taste
from watchnext.models.recent import Recent

RECENT = Recent(count=16, decay=0.7)
NEIGHBOURS, SHARPNESS = 50, 3


@kernel
def overlaps(
    starts: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    videos: np.ndarray,
    weights: np.ndarray,
    first: int,
    last: int,
) -> np.ndarray:
    """The inner product of the weighted videos with each viewer from place `first` up to `last`."""
    products = np.zeros(last - first, np.float32)
    for index, video in enumerate(videos):
        at, end = starts[video], starts[video + 1]
        at += np.searchsorted(places[at:end], first)
        while at < end and places[at] < last:
            products[places[at] - first] += weights[index] * values[at]
            at += 1
    return products


class UserKnn:
    def __init__(self, arrays: Arrays) -> None:
        self._arrays, self._histories = arrays, VideoLists(arrays)
        self._viewers, self._shifts = arrays["viewers"], arrays["shifts"]
        self._cluster_starts = arrays["cluster_starts"].tolist()
        self._of_ratings, self._correlation = arrays["measure"].tolist()
        self._catalogue_size = int(arrays["catalogue_size"][0])
        by_video = csr_matrix(
            (arrays["compared"], arrays["list_videos"], arrays["list_starts"]),
            (len(self._viewers), self._catalogue_size),
        ).tocsc()
        self._by_video = (by_video.indptr, by_video.indices, by_video.data)
        self._places, self._anyone = np.arange(len(self._viewers), dtype=np.int32), self._viewers >= 0

    def consider(self, taste: Taste, allowed: Allowed, count: int) -> Opinion | None:
        cluster = nearest_cluster(self._arrays, taste) if "centres" in self._arrays else 0
        if cluster is None:
            return None
        first, last = self._cluster_starts[cluster : cluster + 2]
        videos, weights = self._query(taste)
        closeness = overlaps(*self._by_video, videos, weights, first, last)
        if self._correlation:
            closeness -= self._shifts[first:last] * (weights.sum() / sqrt(self._catalogue_size))
        nearest = top_allowed(closeness, self._places[first:last], self._anyone, NEIGHBOURS + 1)
        nearest = nearest[(closeness[nearest] > 0) & (self._viewers[first:last][nearest] != taste.viewer)]
        votes = closeness[nearest] ** SHARPNESS
        return self._histories.opinion(nearest + first, votes / (votes.sum() or 1), allowed, count)

    def _query(self, taste: Taste) -> tuple[np.ndarray, np.ndarray]:
        videos, weights = RECENT(taste)
        if self._of_ratings:
            rated = taste.ratings[~np.isnan(taste.ratings)]
            if len(rated) and rated.min() < rated.max():
                recent = taste.ratings[-len(videos) :]
                centred = np.where(np.isnan(recent), 0, recent - rated.mean()) / np.ptp(rated)
                weights = centred * RECENT.fading(len(videos))
        return videos, weights

    @staticmethod
    def forget(arrays: Arrays, viewers: np.ndarray) -> Arrays:
        kept, lengths = ~np.isin(arrays["viewers"], viewers), np.diff(arrays["list_starts"])
        kept_views, kept_before = np.repeat(kept, lengths), np.cumsum(np.r_[0, kept])
        return (
            arrays
            | {name: arrays[name][kept] for name in ("viewers", "shifts")}
            | {name: arrays[name][kept_views] for name in ("list_videos", "list_values", "compared")}
            | {
                "list_starts": np.cumsum(np.r_[0, lengths[kept]]),
                "cluster_starts": kept_before[arrays["cluster_starts"]],
            }
        )
