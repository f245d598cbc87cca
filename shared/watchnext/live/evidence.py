"""Kernels that turn a viewer's latest videos into a table of evidence: a row for each other video.

`slots` is scratch space by video. It is never cleared: a slot counts only if its row points back.
"""

import numpy as np

from watchnext.live.jit import int32, kernel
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
TRAIL_COLUMNS = (
    "next",
    "ahead",
    "behind",
    "around",
    "lately",
    "in_step",
    "trails",
    "close",
    "closest",
    "today",
    "after_last",
)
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
    most = TRAIL_SEEDS * TRAIL_VIEWERS
    found = np.full(4096, NONE, np.int32)  # open-addressed: trail -> its index
    anchors, anchor_ages, overlaps = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most)
    freshness, closeness, count = np.empty(most), np.empty(most), 0
    for age in range(min(len(seeds), TRAIL_SEEDS)):
        place, say = by_video[seeds[age]], weights[age] * 0.8**age
        for rank in range(TRAIL_VIEWERS):
            if place == NONE or say <= 0:
                break
            if viewers[place] != own_viewer:
                trail = links[place, TRAIL]
                slot = trail * 40503 & 4095
                while found[slot] != NONE and links[anchors[found[slot]], TRAIL] != trail:
                    slot = (slot + 1) & 4095
                if found[slot] == NONE:
                    found[slot], anchors[count], anchor_ages[count] = count, place, age
                    overlaps[count], freshness[count] = 0.0, 1 / (1 + rank)
                    closeness[count] = 0.0
                    count += 1
                index = found[slot]
                overlaps[index] += say
                apart = abs(links[place, STEP] - links[anchors[index], STEP])
                closeness[index] += weights[age] * 0.9**age / (1 + (apart / (6 + age)) ** 2)
            place = links[place, SAME_VIDEO]

    likeness, kept = np.zeros(TRAILS_KEPT), np.full(TRAILS_KEPT, NONE, np.int32)
    for index in range(count):
        alike = (overlaps[index] + closeness[index]) ** 2 / links[links[anchors[index], TRAIL], LENGTH] ** 0.3
        if alike > likeness[0]:
            offer(likeness, kept, alike, int32(index))

    videos = np.empty(TRAILS_KEPT * TRAIL_STEPS * 2, np.int32)
    table, rows = np.empty((len(videos), TRAIL_WIDTH), np.float32), 0
    for alike, index in zip(likeness, kept):  # noqa: B905
        if index == NONE:
            continue
        age, anchor = anchor_ages[index], anchors[index]
        alike = overlaps[index] ** 2 / np.sqrt(links[links[anchor, TRAIL], LENGTH]) * 0.8**age
        close = closeness[index] ** 2
        today = closeness[index] / (1 + (view_count - anchor) / 1000)
        # How many of the viewer's latest videos this trail took in the same order.
        in_step, place = 0, links[anchor, EARLIER]
        while place != NONE and in_step < min(3, len(seeds) - age - 1):
            if links[place, VIDEO] != seeds[age + in_step + 1]:
                break
            in_step, place = in_step + 1, links[place, EARLIER]
        for way in (LATER, EARLIER):
            place, steep, gentle = links[anchor, way], 1.0, 1.0
            for step in range(TRAIL_STEPS):
                if place == NONE:
                    break
                video = links[place, VIDEO]
                row = slots[video]
                if not (0 <= row < rows and videos[row] == video):
                    row, rows = rows, rows + 1
                    slots[video], videos[row] = row, video
                    for column in range(TRAIL_WIDTH):
                        table[row, column] = 0
                if way == LATER:
                    table[row, 0] += alike * steep
                    table[row, 5] += in_step * steep * 0.5**age
                table[row, 1 if way == LATER else 2] += alike / (2 + step)
                table[row, 3] += alike * gentle
                table[row, 4] += alike * freshness[index] / (3 + step)
                table[row, 6] += 1
                table[row, 7] += close * gentle
                table[row, 8] += close * close / (2 + step) * (1.0 if way == LATER else 0.5)
                table[row, 9] += today / (4 + step)
                table[row, 10] += freshness[index] * steep * (age == 0 and way == LATER)
                place, steep, gentle = links[place, way], steep * 0.4, gentle * 0.95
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
