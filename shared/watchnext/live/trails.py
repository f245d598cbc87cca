"""User-based filtering on trails: what recent viewers of the same videos watched around them."""

import numpy as np

from watchnext.live.jit import int64, kernel
from watchnext.live.recent import LENGTH, PLACE, START, STEP, TRAIL, VIDEO, Lists, slot_of_viewer
from watchnext.live.tables import LANES, add_product, assign_rows
from watchnext.live.top import highest, key_of

TRAIL_SEEDS, TRAIL_VIEWERS, TRAILS_KEPT, TRAIL_STEPS = 20, 40, 100, 24
_STEPS = np.arange(TRAIL_STEPS)
# Each column, and how a trail's say in it fades with the steps from the shared video.
_FADES = {
    "next": 0.4**_STEPS,
    "ahead": 1 / (2 + _STEPS),
    "behind": 1 / (2 + _STEPS),
    "around": 0.95**_STEPS,
    "lately": 1 / (3 + _STEPS),
    "in_step": 0.4**_STEPS,
    "trails": 1**_STEPS,
    "close": 0.95**_STEPS,
    "closest": 1 / (2 + _STEPS),
    "today": 1 / (4 + _STEPS),
    "after_last": 0.4**_STEPS,
}
TRAIL_COLUMNS = tuple(_FADES)
FADES = np.pad(np.stack(list(_FADES.values()), 1), ((0, 0), (0, LANES - len(_FADES)))).astype(np.float32)
LENGTH_DISCOUNTS = (np.arange(1, 4097) ** -0.3).astype(np.float32)  # a long trail shares much by chance

# How a trail meets the viewer's: at the newest seed that they share.
MEETING = np.dtype(
    [
        ("step", "<i4"),
        ("age", "<i4"),  # of that seed
        ("rank", "<i4"),  # among its viewers, from the latest
        ("overlap", "<f4"),  # over all seeds
        ("closeness", "<f4"),  # the overlap near that step
    ]
)


@kernel
def _meet(
    lists: Lists, own_viewer: int, seeds: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The trails of the seeds' latest viewers, and each one's meeting."""
    entries, _, by_video, viewers, by_viewer, slots = lists
    own_trail = by_viewer[slot_of_viewer(by_viewer, viewers, own_viewer)]
    ages = min(len(seeds), TRAIL_SEEDS)
    visits, steps = np.empty(ages * TRAIL_VIEWERS, np.int32), np.empty(ages * TRAIL_VIEWERS, np.int32)
    starts = np.zeros(ages + 1, np.int64)
    for age in range(ages):
        start, length = by_video[seeds[-1 - age], START], by_video[seeds[-1 - age], LENGTH]
        starts[age + 1] = starts[age] + min(length, TRAIL_VIEWERS) * (weights[-1 - age] > 0)
        for rank in range(starts[age + 1] - starts[age]):
            at = start + length - 1 - rank
            visits[starts[age] + rank], steps[starts[age] + rank] = entries[at, TRAIL], entries[at, STEP]
    trails = assign_rows(visits[: starts[ages]], slots)

    meetings = np.empty(len(trails), MEETING)
    for age in range(ages - 1, -1, -1):  # so that the newest seed is written last
        for at in range(starts[age], starts[age + 1]):
            meeting = meetings[slots[visits[at]]]
            meeting["step"], meeting["age"], meeting["rank"] = steps[at], age, at - starts[age]
            meeting["overlap"] = meeting["closeness"] = 0
    for age in range(ages):
        say, near_say = weights[-1 - age] * 0.8**age, weights[-1 - age] * 0.9**age
        for at in range(starts[age], starts[age + 1]):
            if visits[at] != own_trail:
                meeting = meetings[slots[visits[at]]]
                meeting["overlap"] += say
                meeting["closeness"] += near_say / (1 + ((steps[at] - meeting["step"]) / (6 + age)) ** 2)
    return trails, meetings


@kernel
def walk_trails(
    lists: Lists, view_count: int, own_viewer: int, seeds: np.ndarray, weights: np.ndarray, slots: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Videos near the seeds, which come oldest first, on the most alike trails, and their table."""
    entries, spans = lists.entries, lists.trails
    trails, meetings = _meet(lists, own_viewer, seeds, weights)
    keys = np.empty(len(trails), np.int32)
    for row, trail in enumerate(trails):
        shared = meetings[row]["overlap"] + meetings[row]["closeness"]
        discount = LENGTH_DISCOUNTS[min(spans[trail, LENGTH], len(LENGTH_DISCOUNTS)) - 1]
        keys[row] = key_of(shared * shared * discount, shared > 0)
    kept = highest(keys, int64(TRAILS_KEPT))

    # Each trail is walked twice from its meeting: ahead, then behind.
    visits, ends = np.empty(2 * len(kept) * TRAIL_STEPS, np.int32), np.zeros(2 * len(kept) + 1, np.int64)
    says = np.zeros((2 * len(kept), LANES), np.float32)
    for number, row in enumerate(kept):
        meeting, length = meetings[row], spans[trails[row], LENGTH]
        step, age, closeness = meeting["step"], meeting["age"], meeting["closeness"]
        met, freshness = spans[trails[row], START] + step, 1 / (1 + meeting["rank"])
        alike = meeting["overlap"] ** 2 / np.sqrt(length) * 0.8**age
        in_step = 0  # how many of the viewer's latest videos this trail took in the same order
        while in_step < min(3, len(seeds) - age - 1, step):
            if entries[met - 1 - in_step, VIDEO] != seeds[-2 - age - in_step]:
                break
            in_step += 1
        for behind in range(2):
            walk, ahead = 2 * number + behind, 1 - behind
            says[walk, 0] = says[walk, 1] = alike * ahead
            says[walk, 2], says[walk, 3], says[walk, 4] = alike * behind, alike, alike * freshness
            says[walk, 5], says[walk, 6] = in_step * 0.5**age * ahead, 1
            says[walk, 7], says[walk, 8] = closeness**2, closeness**4 * (1 - behind / 2)
            says[walk, 9] = closeness / (1 + (view_count - entries[met, PLACE]) / 1000)
            says[walk, 10] = freshness * ahead * (age == 0)
            ends[walk + 1] = ends[walk] + min(step if behind else length - 1 - step, TRAIL_STEPS)
            for taken in range(ends[walk + 1] - ends[walk]):
                visits[ends[walk] + taken] = entries[met + (taken + 1) * (ahead - behind), VIDEO]

    videos = assign_rows(visits[: ends[-1]], slots)
    table = np.zeros((len(videos), LANES), np.float32)
    for walk in range(len(says)):
        for taken in range(ends[walk + 1] - ends[walk]):
            add_product(table, slots[visits[ends[walk] + taken]], says, walk, FADES, taken)
    return videos, table
