"""A request together with what is known of its viewer: all that sources and rules look at."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from watchnext.funnel.catalog import Catalog
from watchnext.funnel.masks import Masks
from watchnext.funnel.request import ListName, ListRequest
from watchnext.funnel.selection import Selection
from watchnext.live.episodes import due_episodes
from watchnext.live.history import BOUNCED, DISLIKED, VIEWED, weigh_views
from watchnext.live.jit import kernel
from watchnext.live.tables import NONE
from watchnext.models.method import Allowed, Taste
from watchnext.profiles import digest
from watchnext.store.mirror import Mirror
from watchnext.store.tops import TopLists
from watchnext.store.viewers import Viewer

MAX_SEEDS = 1000
DAY_MS = 86_400_000
NO_VIDEOS, ONE = np.empty(0, np.int32), np.ones(1, np.float32)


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
    refused: np.ndarray  # out whatever else holds: excluded, on earlier pages, playing, in `history`
    masks: Masks
    allowed: np.ndarray  # that mask, for short

    slots: np.ndarray  # scratch space by video, for kernels
    because: tuple[np.ndarray, np.ndarray] = (NO_VIDEOS, NO_VIDEOS)  # co-viewed videos, and each one's seed
    for_models: tuple[Taste, Allowed] | None = None

    def title(self, video: int) -> str:
        """For a reason. A video that this viewer may not see is not named."""
        if not self.selection.visible[video]:
            return "another video"
        return self.catalog.titles.get(video) or self.mirror.video_ids[video]


@kernel
def _read_seeds(
    entries: np.ndarray, named: np.ndarray, clock_ms: int, slots: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The seeds, and their weights, ratings and times. A view that the request names moves to the end."""
    places, view_weights = weigh_views(entries)
    for place in places:
        slots[entries[place]["video"]] = NONE
    for at, video in enumerate(named):
        slots[video] = at
    count = 0
    for place in places:
        count += slots[entries[place]["video"]] == NONE
    size = count + len(named)
    seeds, times_ms = np.empty(size, np.int32), np.empty(size, np.int64)
    weights, ratings = np.ones(size, np.float32), np.full(size, np.nan, np.float32)
    newest_ms = entries[places[-1]]["time_ms"] if len(places) else 0
    for at, video in enumerate(named):
        seeds[count + at], times_ms[count + at] = video, max(newest_ms, clock_ms)
    kept = 0
    for at, place in enumerate(places):
        entry = entries[place]
        if slots[entry["video"]] == NONE:
            to, kept = kept, kept + 1
            seeds[to], times_ms[to] = entry["video"], entry["time_ms"]
        else:
            to = count + slots[entry["video"]]
            if at == len(places) - 1 and to == count:  # the stored view of it, rather than a new one
                times_ms[to] = entry["time_ms"]
        weights[to], ratings[to] = view_weights[at], entry["rating"]
    first = max(size - MAX_SEEDS, 0)
    return seeds[first:], weights[first:], ratings[first:], times_ms[first:]


@kernel
def _rule_out(
    entries: np.ndarray, named: np.ndarray, rewatch_before_ms: int, passed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The videos that are passed or bounced, and the disliked ones. Fills `passed`."""
    out, disliked = np.empty(len(entries) + len(named), np.int32), np.empty(len(entries), np.int32)
    count = dislikes = 0
    for video in named:
        out[count], count, passed[video] = video, count + 1, True
    for entry in entries:
        video, flags = entry["video"], entry["flags"]
        if flags & DISLIKED:
            disliked[dislikes], dislikes = video, dislikes + 1
        if flags & DISLIKED or (flags & VIEWED and entry["time_ms"] > rewatch_before_ms):
            passed[video] = True
        if passed[video] or flags & BOUNCED:
            out[count], count = video, count + 1
    return out[:count], disliked[:dislikes]


def _numbered(video_ids: Sequence[str | None], numbers: dict[str, int]) -> np.ndarray:
    """Those that are known, each at its last place."""
    if not (known := [numbers[one] for one in reversed(video_ids) if one in numbers]):
        return NO_VIDEOS
    return np.array(list(dict.fromkeys(known))[::-1], np.int32)


def make_query(
    name: ListName,
    request: ListRequest,
    viewer: Viewer,
    selection: Selection,
    tops: TopLists,
    shown: np.ndarray,
    rewatch_before_ms: int,
) -> Query:
    catalog, masks, entries = selection.catalog, selection.masks(), viewer.entries
    mirror = catalog.mirror
    refused = named = _numbered((*request.history, request.video_id), mirror.numbers)
    seeds, weights, ratings, times_ms = _read_seeds(entries, named, mirror.clock_ms, mirror.slots)
    out, disliked = _rule_out(entries, named, rewatch_before_ms, masks.passed)
    if catalog.has_series:
        due = due_episodes(
            seeds, catalog.first_episode, catalog.next_episode, selection.eligible, masks.passed
        )
        masks.allow(due)
    masks.forbid(out)
    if request.exclude or len(shown):
        refused = np.concatenate((named, _numbered(request.exclude, mirror.numbers), shown))
        masks.forbid(refused)
    if name == "related":  # about the video alone; the viewer only decides what is left out
        last = slice(-1, None) if request.video_id in mirror.numbers else slice(0)
        seeds, weights, ratings, times_ms = seeds[last], ONE[last], ratings[last], times_ms[last]
    who = request.user_id and digest(request.user_id)
    known = request, mirror, catalog, selection, tops, viewer, who
    return Query(
        *known, seeds, weights, ratings, times_ms, disliked, refused, masks, masks.allowed, mirror.slots
    )
