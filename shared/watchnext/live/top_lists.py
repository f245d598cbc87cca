"""Summing the stored top lists of a viewer's latest videos."""

import numpy as np

from watchnext.live.jit import kernel, leaf
from watchnext.live.rows import SHRINK
from watchnext.live.tables import LANES, add_product, assign_rows

FADES = (0.0, 0.5, 0.8, 0.95)  # how a seed's say shrinks with each later view; 0 is the last video alone
CO_VIEW_COLUMNS = (
    *(f"{measure}_{fade}" for measure in ("jaccard", "after", "before") for fade in FADES),
    "after_lift",
    "lists",
    "co_views_with_last",
    "times_after_last",
)


@leaf
def _whole(upper_half: int) -> np.float32:
    return np.uint32(upper_half << 16).view(np.float32)


@kernel
def weigh_lists(
    tops: np.ndarray,
    ends: np.ndarray,
    seeds: np.ndarray,
    weights: np.ndarray,
    viewers: np.ndarray,
    slots: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Videos, their table and each one's strongest seed. Seeds come oldest first, and their lists end to end."""
    visits, spare = np.empty(len(tops), np.int32), len(slots) - 1
    for at in range(len(tops)):
        visits[at] = min(tops[at]["video"], spare)  # one that was numbered since the mirror followed the feed
    videos = assign_rows(visits, slots)
    table, fame = np.zeros((len(videos), LANES), np.float32), np.empty(len(videos), np.float32)
    for row, video in enumerate(videos):
        fame[row] = viewers[video]
    because, strongest = np.empty(len(videos), np.int32), np.full(len(videos), -1, np.float32)
    says, shrink = np.empty((1, LANES), np.float32), np.float32(SHRINK)

    for age in range(len(seeds)):
        place = len(seeds) - 1 - age
        seed, start = seeds[place], ends[place - 1] if place else 0
        for pace, fade in enumerate(FADES):
            says[0, pace] = says[0, 4 + pace] = says[0, 8 + pace] = weights[place] * fade**age
        says[0, 12], says[0, 13], says[0, 14], says[0, 15] = says[0, 2], says[0, 3], age == 0, age == 0
        own = np.float32(max(viewers[seed], 0.0))
        per_viewer = np.float32(1) / (own + shrink)
        measures = np.empty((ends[place] - start, LANES), np.float32)
        for at in range(len(measures)):
            top, row = tops[start + at], slots[visits[start + at]]
            co_views, times_after = _whole(top["co_views"]), _whole(top["after"])
            jaccard = co_views / (max(own + fame[row] - co_views, co_views) + shrink)
            after, before = times_after * per_viewer, _whole(top["before"]) * per_viewer
            for pace in range(4):
                measures[at, pace], measures[at, 4 + pace], measures[at, 8 + pace] = jaccard, after, before
            measures[at, 12] = (after + before) * np.sqrt((own + shrink) / (fame[row] + shrink))
            measures[at, 13], measures[at, 14], measures[at, 15] = 1, co_views, times_after
            pull = says[0, 2] * (jaccard + after)
            because[row] += (pull > strongest[row]) * (seed - because[row])
            strongest[row] = max(strongest[row], pull)
        for at in range(len(measures)):
            add_product(table, slots[visits[start + at]], says, 0, measures, at)
    return videos, table, because
