"""A request together with what is known of its viewer: all that sources and rules look at."""

from dataclasses import dataclass

import numpy as np

from watchnext.funnel.catalog import Catalog
from watchnext.funnel.request import ListName, ListRequest
from watchnext.funnel.selection import Selection
from watchnext.live.episodes import open_next_episodes
from watchnext.live.evidence import distinct
from watchnext.live.history import BOUNCED, DISLIKED, VIEWED, weigh_views
from watchnext.live.jit import kernel
from watchnext.models.method import Allowed, Taste
from watchnext.profiles import digest
from watchnext.store.mirror import Mirror
from watchnext.store.tops import TopLists
from watchnext.store.viewers import Viewer

MAX_SEEDS = 1000
DAY_MS = 86_400_000
NO_VIDEOS = np.empty(0, np.int32)


@dataclass(slots=True)
class Query:
    request: ListRequest
    mirror: Mirror
    catalog: Catalog
    selection: Selection
    tops: TopLists
    viewer: Viewer
    digest: str | None

    # Latest views, oldest first, ending with the request's `history` and the video that is playing.
    seeds: np.ndarray
    weights: np.ndarray
    ratings: np.ndarray
    times_ms: np.ndarray

    disliked: np.ndarray
    passed: np.ndarray  # by video: viewed, and not yet due again, or disliked
    refused: np.ndarray  # out whatever else holds: excluded, on earlier pages, playing, in `history`
    allowed: np.ndarray  # by video: what sources may propose

    slots: np.ndarray  # scratch space by video, for kernels
    because: tuple[np.ndarray, np.ndarray] = (NO_VIDEOS, NO_VIDEOS)  # co-viewed videos, and each one's seed
    for_models: tuple[Taste, Allowed] | None = None

    def title(self, video: int) -> str:
        """For a reason. A video that this viewer may not see is not named."""
        if not self.selection.visible[video]:
            return "another video"
        return self.catalog.videos.get(video, {}).get("title") or self.mirror.video_ids[video]


@kernel
def _read_history(
    entries: np.ndarray, named: np.ndarray, rewatch_before_ms: int, clock_ms: int, passed: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The seeds, their weights, ratings and times, then the disliked and bounced videos. Fills `passed`."""
    places, view_weights = weigh_views(entries)
    size = len(places) + len(named)
    seeds, times_ms = np.empty(size, np.int32), np.empty(size, np.int64)
    weights, ratings = np.ones(size, np.float32), np.full(size, np.nan, np.float32)
    for video in named:
        passed[video] = True
    count = 0
    for place in places:
        count += not passed[entries[place]["video"]]
    newest_ms = entries[places[-1]]["time_ms"] if len(places) else 0
    for at, video in enumerate(named):
        seeds[count + at], times_ms[count + at] = video, max(newest_ms, clock_ms)
    kept = 0
    for at, place in enumerate(places):
        entry, to = entries[place], kept
        if passed[entry["video"]]:  # named again, so it moves to the end
            to = count
            while seeds[to] != entry["video"]:
                to += 1
            if at == len(places) - 1 and to == count:  # the stored view of it, rather than a new one
                times_ms[to] = entry["time_ms"]
        else:
            seeds[to], times_ms[to], kept = entry["video"], entry["time_ms"], kept + 1
        weights[to], ratings[to] = view_weights[at], entry["rating"]

    disliked, bounced = np.empty(len(entries), np.int32), np.empty(len(entries), np.int32)
    dislikes = bounces = 0
    for entry in entries:
        video, flags = entry["video"], entry["flags"]
        if flags & DISLIKED:
            disliked[dislikes], dislikes, passed[video] = video, dislikes + 1, True
        elif flags & BOUNCED:
            bounced[bounces], bounces = video, bounces + 1
        elif flags & VIEWED and entry["time_ms"] > rewatch_before_ms:
            passed[video] = True
    end = count + len(named)
    last = slice(max(end - MAX_SEEDS, 0), end)
    return seeds[last], weights[last], ratings[last], times_ms[last], disliked[:dislikes], bounced[:bounces]


def make_query(
    name: ListName,
    request: ListRequest,
    viewer: Viewer,
    selection: Selection,
    tops: TopLists,
    shown: np.ndarray,
    rewatch_before_ms: int,
) -> Query:
    catalog = selection.catalog
    mirror = catalog.mirror
    numbers, slots = mirror.numbers, mirror.counter.touched
    newest_first = (request.video_id, *reversed(request.history))
    named = distinct(np.array([numbers[one] for one in newest_first if one in numbers], np.int32), slots)
    named = named[::-1].copy()
    excluded = np.array([numbers[one] for one in request.exclude if one in numbers], np.int32)
    refused = np.concatenate((named, excluded, shown))

    passed = np.zeros(mirror.room, bool)
    *taste, disliked, bounced = _read_history(
        viewer.entries, named, rewatch_before_ms, mirror.clock_ms, passed
    )
    allowed = selection.open > passed
    if catalog.has_series:
        series = catalog.first_episode, catalog.next_episode
        open_next_episodes(allowed, taste[0], *series, selection.eligible, passed)
    allowed[refused] = allowed[bounced] = False
    if name == "related":  # about the video alone; the viewer only decides what is left out
        known = request.video_id in numbers
        taste = [part[-1:] if known else part[:0] for part in taste]
        taste[1] = np.ones(int(known), np.float32)
    seeds, weights, ratings, times_ms = taste
    return Query(
        *(request, mirror, catalog, selection, tops, viewer, request.user_id and digest(request.user_id)),
        *(seeds, weights, ratings, times_ms),
        *(disliked, passed, refused, allowed, slots),
    )
