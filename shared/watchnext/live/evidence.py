"""Kernels that turn a viewer's latest videos into a table of evidence: a row for each other video.

`slots` is scratch space by video. It is never cleared: a slot counts only if its row points back.
"""

import numpy as np

from watchnext.live.jit import int32, int64, kernel
from watchnext.live.recent import EARLIER, LATER, LENGTH, NONE, SAME_VIDEO, STEP, TRAIL, VIDEO
from watchnext.live.rows import SHRINK
from watchnext.live.top import offer

FADES = (0.0, 0.5, 0.8, 0.95)  # how a seed's say shrinks with each later view; 0 is the last video alone
CO_VIEW_COLUMNS = (
    *(f"{measure}_{fade}" for measure in ("jaccard", "after", "before") for fade in FADES),
    "after_lift",
    "lists",
    "co_views_with_last",
    "times_after_last",
)
LIST_WIDTH = len(CO_VIEW_COLUMNS)

TRAIL_SEEDS, TRAIL_VIEWERS, TRAILS_KEPT, TRAIL_STEPS = 20, 40, 100, 24
_STEPS = np.arange(TRAIL_STEPS)
# Each column, and how a trail's say in it fades with the steps from the shared video.
_TRAIL_FADES = {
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
TRAIL_COLUMNS = tuple(_TRAIL_FADES)
TRAIL_FADES = np.stack(list(_TRAIL_FADES.values()), 1).astype(np.float32)
TRAIL_WIDTH = len(TRAIL_COLUMNS)

LATEST_VIEWS, LATEST_HALF_LIVES = 1200, (80, 400)  # counted in views


@kernel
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
    """Sum the top lists of the seeds, which come newest first. Also gives each row's strongest seed."""
    videos, table = np.empty(len(tops), np.int32), np.empty((len(tops), LIST_WIDTH), np.float32)
    because, strongest, rows = np.empty(len(tops), np.int32), np.empty(len(tops)), 0
    says = np.empty(len(FADES))
    for age, seed in enumerate(seeds):
        for pace, fade in enumerate(FADES):
            says[pace] = weights[age] * fade**age
        own = max(viewers[seed], 0.0)
        for top in tops[ends[age - 1] if age else 0 : ends[age]]:
            video = top["video"]
            if video >= len(slots):  # numbered since the mirror last followed the feed
                continue
            row = slots[video]
            if not (0 <= row < rows and videos[row] == video):
                row, rows = rows, rows + 1
                slots[video], videos[row], because[row], strongest[row] = row, video, seed, 0.0
                for column in range(LIST_WIDTH):
                    table[row, column] = 0
            co_views, times_after = _whole(top["co_views"]), _whole(top["after"])
            jaccard = co_views / (max(own + viewers[video] - co_views, co_views) + SHRINK)
            after, before = times_after / (own + SHRINK), _whole(top["before"]) / (own + SHRINK)
            for pace in range(4):
                table[row, pace] += says[pace] * jaccard
                table[row, 4 + pace] += says[pace] * after
                table[row, 8 + pace] += says[pace] * before
            table[row, 12] += says[2] * (after + before) * np.sqrt((own + SHRINK) / (viewers[video] + SHRINK))
            table[row, 13] += says[3]
            if age == 0:
                table[row, 14], table[row, 15] = co_views, times_after
            if says[2] * (jaccard + after) > strongest[row]:
                because[row], strongest[row] = seed, says[2] * (jaccard + after)
    return videos[:rows], table[:rows], because[:rows]


@kernel
def _follow(links: np.ndarray, starts: np.ndarray, link: int, steps: int) -> np.ndarray:
    """The places along each chain, NONE past its end. All advance together, so their cache misses overlap."""
    places = np.empty((steps, len(starts)), np.int32)
    for step in range(steps):
        for chain in range(len(starts)):
            place = places[step - 1, chain] if step else starts[chain]
            places[step, chain] = place if place == NONE or not step else links[place, link]
    return places


@kernel
def _find_trails(
    links: np.ndarray,
    by_video: np.ndarray,
    viewers: np.ndarray,
    own_viewer: int,
    seeds: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The most alike of the seeds' recent viewers: where each viewed the newest seed that they share, and
    that seed's age, their overlap, their overlap near that place, and how lately they came."""
    starts = np.empty(min(len(seeds), TRAIL_SEEDS), np.int32)
    for age in range(len(starts)):
        starts[age] = by_video[seeds[age]] if weights[age] > 0 else NONE
    places = _follow(links, starts, int64(SAME_VIDEO), int64(TRAIL_VIEWERS))
    found = np.full(4096, NONE, np.int32)  # open-addressed: trail -> its index
    anchors, facts, count = np.empty(places.size, np.int32), np.zeros((places.size, 4)), 0
    for age in range(len(starts)):
        say, near_say = weights[age] * 0.8**age, weights[age] * 0.9**age
        for rank, place in enumerate(places[:, age]):
            if place == NONE or viewers[place] == own_viewer:
                continue
            trail = links[place, TRAIL]
            slot = trail * 40503 & 4095
            while found[slot] != NONE and links[anchors[found[slot]], TRAIL] != trail:
                slot = (slot + 1) & 4095
            if found[slot] == NONE:
                found[slot], anchors[count] = count, place
                facts[count, 0], facts[count, 3] = age, 1 / (1 + rank)
                count += 1
            index = found[slot]
            apart = (links[place, STEP] - links[anchors[index], STEP]) / (6 + age)
            facts[index, 1] += say
            facts[index, 2] += near_say / (1 + apart * apart)

    likeness, kept = np.zeros(TRAILS_KEPT), np.full(TRAILS_KEPT, NONE, np.int32)
    for index in range(count):
        alike = (facts[index, 1] + facts[index, 2]) ** 2 / links[links[anchors[index], TRAIL], LENGTH] ** 0.3
        if alike > likeness[0]:
            offer(likeness, kept, alike, int32(index))
    kept_anchors, kept_facts, count = np.empty(TRAILS_KEPT, np.int32), np.empty((TRAILS_KEPT, 4)), 0
    for chosen in kept:
        if chosen != NONE:
            kept_anchors[count] = anchors[chosen]
            for fact in range(4):
                kept_facts[count, fact] = facts[chosen, fact]
            count += 1
    return kept_anchors[:count], kept_facts[:count]


@kernel
def walk_trails(
    links: np.ndarray,
    by_video: np.ndarray,
    viewers: np.ndarray,
    view_count: int,
    own_viewer: int,
    seeds: np.ndarray,
    weights: np.ndarray,
    slots: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Find recent viewers of the seeds, which come newest first, and score what they watched around them."""
    anchors, facts = _find_trails(links, by_video, viewers, own_viewer, seeds, weights)
    later = _follow(links, anchors, int64(LATER), int64(TRAIL_STEPS + 1))
    earlier = _follow(links, anchors, int64(EARLIER), int64(TRAIL_STEPS + 1))
    videos = np.empty(2 * later.size, np.int32)
    table, rows = np.empty((len(videos), TRAIL_WIDTH), np.float32), 0
    say = np.empty(TRAIL_WIDTH, np.float32)  # a trail's, in each column
    for trail, anchor in enumerate(anchors):
        age, overlap, closeness, freshness = (
            int(facts[trail, 0]),
            facts[trail, 1],
            facts[trail, 2],
            facts[trail, 3],
        )
        alike = overlap**2 / np.sqrt(links[links[anchor, TRAIL], LENGTH]) * 0.8**age
        in_step = 0  # how many of the viewer's latest videos this trail took in the same order
        while in_step < min(3, len(seeds) - age - 1):
            place = earlier[in_step + 1, trail]
            if place == NONE or links[place, VIDEO] != seeds[age + in_step + 1]:
                break
            in_step += 1
        for way in range(2):
            onward = 1 - way
            say[0], say[1], say[2], say[3] = alike * onward, alike * onward, alike * way, alike
            say[4], say[5], say[6] = alike * freshness, in_step * 0.5**age * onward, 1
            say[7], say[8] = closeness**2, closeness**4 * (1 - way / 2)
            say[9], say[10] = closeness / (1 + (view_count - anchor) / 1000), freshness * onward * (age == 0)
            for step in range(TRAIL_STEPS):
                place = earlier[step + 1, trail] if way else later[step + 1, trail]
                if place == NONE:
                    break
                video = links[place, VIDEO]
                row = slots[video]
                if not (0 <= row < rows and videos[row] == video):
                    row, rows = rows, rows + 1
                    slots[video], videos[row] = row, video
                    for column in range(TRAIL_WIDTH):
                        table[row, column] = 0
                for column in range(TRAIL_WIDTH):
                    table[row, column] += say[column] * TRAIL_FADES[step, column]
    return videos[:rows], table[:rows]


@kernel
def count_latest(links: np.ndarray, view_count: int, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each video's views among the site's latest, fading by their number rather than by time."""
    videos, table, rows = np.empty(LATEST_VIEWS, np.int32), np.zeros((LATEST_VIEWS, 2), np.float32), 0
    quick = slow = 1.0
    for place in range(view_count - 1, max(view_count - LATEST_VIEWS, 0) - 1, -1):
        if links[links[place, TRAIL], LENGTH]:  # a late view is on no trail
            video = links[place, VIDEO]
            row = slots[video]
            if not (0 <= row < rows and videos[row] == video):
                row, rows = rows, rows + 1
                slots[video], videos[row] = row, video
            table[row, 0] += quick
            table[row, 1] += slow
        quick, slow = quick * 0.5 ** (1 / LATEST_HALF_LIVES[0]), slow * 0.5 ** (1 / LATEST_HALF_LIVES[1])
    return videos[:rows], table[:rows]


@kernel
def propose(videos: np.ndarray, table: np.ndarray, quotas: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """For each column, up to its quota of the allowed videos with the highest positive values."""
    proposals, count = np.empty(quotas.sum(), np.int32), 0
    for column, quota in enumerate(quotas):
        if quota:
            scores, rows = np.zeros(quota), np.full(quota, NONE, np.int32)
            for row in range(len(videos)):
                if table[row, column] > scores[0] and allowed[videos[row]]:
                    offer(scores, rows, np.float64(table[row, column]), int32(row))
            for row in rows:
                if row != NONE:
                    proposals[count] = videos[row]
                    count += 1
    return proposals[:count]


@kernel
def look_up(videos: np.ndarray, table: np.ndarray, wanted: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """The table's rows for the wanted videos, which are distinct: zeros where it has none."""
    found = np.zeros((len(wanted), table.shape[1]), np.float32)
    for place, video in enumerate(wanted):
        slots[video] = place
    for row, video in enumerate(videos):
        place = slots[video]
        if 0 <= place < len(wanted) and wanted[place] == video:
            for column in range(table.shape[1]):
                found[place, column] = table[row, column]
    return found


@kernel
def distinct(videos: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Each video once, in the order of first appearance."""
    kept, count = np.empty(len(videos), np.int32), 0
    for video in videos:
        place = slots[video]
        if not (0 <= place < count and kept[place] == video):
            slots[video], kept[count] = count, video
            count += 1
    return kept[:count]
