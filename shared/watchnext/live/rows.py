"""A video's row: how often each other video shares a viewer with it, follows it and precedes it.

A row is a run of chunks, so adding to it is one APPEND. A chunk lists videos in rising order as
varints, `gap * 4 + form` and then the counts that the form has, and ends with a zero byte.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
from numba.cpython.unsafe import numbers

from watchnext.live.jit import int32, int64, kernel, leaf
from watchnext.live.top import offer

trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)

PAIR_ALL_UP_TO = 1000  # a viewer's first views pair with all earlier ones,
PAIR_WINDOW = 50  # later ones with this many,
PAIR_NONE_FROM = 10_000  # and a crawler's with none
NEAR_STEPS = 10
NEAR_UNIT = 60  # what a direct successor adds; one `d` steps away adds a `d`th of it
SHRINK = 10  # imagined viewers who shared nothing, so that a coincidence does not rank first
TOP_SIZES = (50, 40, 24)  # of a top list: by Jaccard, by following, by preceding

CO_VIEWS, AFTER, BEFORE = range(3)
ONE_CO_VIEW, CO_VIEWS_ONLY, ALL_COUNTS = range(3)
MAX_ENTRY_BYTES = 36

# Counts are the upper half of a float32: whole up to 256, within 1% beyond.
TOP_ENTRY = np.dtype([("video", "<i4"), ("co_views", "<u2"), ("after", "<u2"), ("before", "<u2")])
TOP_ENTRY_BYTES = TOP_ENTRY.itemsize


class Chunks(NamedTuple):
    """Bytes for each of several videos, laid end to end."""

    videos: np.ndarray  # int32
    ends: np.ndarray  # int64
    data: np.ndarray  # uint8


class Counter(NamedTuple):
    """Counts by video, with two levels of bits that list the touched videos in order. Left empty."""

    counts: np.ndarray
    bits: np.ndarray
    summary: np.ndarray
    touched: np.ndarray

    @classmethod
    def for_videos(cls, count: int) -> "Counter":
        bits, summary = (np.zeros((count >> shift) + 1, np.int64) for shift in (6, 12))
        return cls(np.zeros((count, 3), np.int64), bits, summary, np.empty(count, np.int32))


@kernel
def _list_touched(counter: Counter) -> np.ndarray:
    _, bits, summary, touched = counter
    size = 0
    for block in range(len(summary)):
        words, summary[block] = summary[block], 0
        while words:
            word = block * 64 + trailing_zeros(words)
            words &= words - 1
            marks, bits[word] = bits[word], 0
            while marks:
                touched[size] = word * 64 + trailing_zeros(marks)
                marks &= marks - 1
                size += 1
    return touched[:size]


@leaf
def _put(data: np.ndarray, at: int, value: int) -> int:
    while value >= 128:
        data[at] = value & 127 | 128
        value >>= 7
        at += 1
    data[at] = value
    return at + 1


@leaf
def _write_chunk(counts: np.ndarray, videos: np.ndarray, data: np.ndarray, at: int) -> int:
    """Write these videos' counts and zero them. Counts are zigzag-coded, since an erasure subtracts."""
    previous, began = -1, at
    for video in videos:
        co_views, after, before = counts[video, 0], counts[video, 1], counts[video, 2]
        if co_views or after or before:
            form = ALL_COUNTS if after or before else ONE_CO_VIEW if co_views == 1 else CO_VIEWS_ONLY
            at = _put(data, at, (video - previous) * 4 + form)
            if form:
                at = _put(data, at, co_views << 1 ^ co_views >> 63)
            if form == ALL_COUNTS:
                at = _put(data, _put(data, at, after << 1 ^ after >> 63), before << 1 ^ before >> 63)
            counts[video, 0] = counts[video, 1] = counts[video, 2] = 0
            previous = video
    return _put(data, at, int64(0)) if at > began else at


@kernel
def _with_room(data: np.ndarray, used: int, more: int) -> np.ndarray:
    if used + more <= len(data):
        return data
    grown = np.empty(2 * (used + more), np.uint8)
    for at in range(used):
        grown[at] = data[at]
    return grown


@kernel
def pair_chunks(
    videos: np.ndarray,
    in_order: np.ndarray,
    starts: np.ndarray,
    old_counts: np.ndarray,
    signs: np.ndarray,
    counter: Counter,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What to append to each row for the pairs that new views make, as the fields of `Chunks`.

    `videos` holds viewers' views end to end. Of each viewer's, the first `old_counts` were paired
    before. A sign of -1 takes the pairs back.
    """
    counts, bits, summary, _ = counter
    owner, same_video = np.empty(len(videos), np.int32), np.empty(len(videos), np.int32)
    # Chain each video's places, borrowing the counter for the heads of the chains.
    for viewer in range(len(signs)):
        old, size = old_counts[viewer], min(starts[viewer + 1] - starts[viewer], PAIR_NONE_FROM)
        if size > max(old, 1):
            for step in range(0 if old < PAIR_ALL_UP_TO else old - PAIR_WINDOW, size):
                place = starts[viewer] + step
                video = videos[place]
                owner[place], same_video[place] = viewer, counts[video, 0] - 1
                counts[video, 0] = place + 1
                bits[video >> 6] |= 1 << (video & 63)
                summary[video >> 12] |= 1 << (video >> 6 & 63)
    rows = _list_touched(counter).copy()
    ends = np.empty(len(rows), np.int64)
    for index, video in enumerate(rows):
        ends[index], counts[video, 0] = counts[video, 0] - 1, 0

    data, at = np.empty(1024 + 16 * len(videos), np.uint8), int64(0)
    for index in range(len(rows)):
        place = ends[index]
        while place >= 0:
            viewer = owner[place]
            first, old, sign = starts[viewer], old_counts[viewer], signs[viewer]
            step = place - first
            low = old if step < old else 0 if step < PAIR_ALL_UP_TO else step - PAIR_WINDOW
            high = min(
                starts[viewer + 1] - first, PAIR_NONE_FROM, max(PAIR_ALL_UP_TO, step + PAIR_WINDOW + 1)
            )
            for other in range(first + low, first + high):
                if other != place:
                    video = videos[other]
                    counts[video, CO_VIEWS] += sign
                    bits[video >> 6] |= 1 << (video & 63)
                    summary[video >> 12] |= 1 << (video >> 6 & 63)
            if in_order[place]:
                for other in range(
                    max(first + low, place - NEAR_STEPS), min(first + high, place + NEAR_STEPS + 1)
                ):
                    if other != place and in_order[other]:
                        side = AFTER if other > place else BEFORE
                        counts[videos[other], side] += sign * (NEAR_UNIT // abs(other - place))
            place = same_video[place]
        touched = _list_touched(counter)
        data = _with_room(data, at, len(touched) * MAX_ENTRY_BYTES + 1)
        ends[index] = at = _write_chunk(counts, touched, data, at)
    return rows, ends, data[:at]


@kernel
def _read_row(row: np.ndarray, counter: Counter) -> np.ndarray:
    """Sum a row's chunks into the counter, and list the videos that are left with a co-view."""
    counts, bits, summary, _ = counter
    video, value, shift, tally, wanted = -1, 0, 0, 0, 0
    for byte in row:
        value |= int64(byte & 127) << shift
        if byte >= 128:
            shift += 7
            continue
        if tally < wanted:
            counts[video, tally] += value >> 1 ^ -(value & 1)
            tally += 1
        elif value:
            video += value >> 2
            form = value & 3
            tally, wanted = 0, 3 if form == ALL_COUNTS else form
            counts[video, CO_VIEWS] += form == ONE_CO_VIEW
            bits[video >> 6] |= 1 << (video & 63)
            summary[video >> 12] |= 1 << (video >> 6 & 63)
        else:
            video = -1
        value = shift = 0
    touched, kept = _list_touched(counter), 0
    for video in touched:
        if counts[video, CO_VIEWS] > 0:
            counts[video, AFTER], counts[video, BEFORE] = (
                max(counts[video, AFTER], 0),
                max(counts[video, BEFORE], 0),
            )
            touched[kept] = video
            kept += 1
        else:
            counts[video, 0] = counts[video, 1] = counts[video, 2] = 0
    return touched[:kept]


def fold_row(row: bytes, counter: Counter) -> tuple[np.ndarray, np.ndarray]:
    """A row's videos, and their three counts."""
    videos = _read_row(np.frombuffer(row, np.uint8), counter).copy()
    counts = counter.counts[videos]
    counter.counts[videos] = 0
    return videos, counts


@kernel
def _drop_weakest(counts: np.ndarray, videos: np.ndarray, keep: int) -> np.ndarray:
    """Keep the strongest entries. Of equals the newer videos stay, so that an upload can get in."""
    strengths, places = np.full(keep, -np.inf), np.full(keep, -1, np.int32)
    for place in range(len(videos)):
        video = videos[len(videos) - 1 - place]
        strength = np.float64(
            counts[video, CO_VIEWS] * NEAR_UNIT + 2 * (counts[video, AFTER] + counts[video, BEFORE])
        )
        if strength > strengths[0]:
            offer(strengths, places, strength, int32(place))
    stays, kept = np.zeros(len(videos), np.bool_), 0
    for back in places:
        stays[len(videos) - 1 - back] = True
    for place, video in enumerate(videos):
        if stays[place]:
            videos[kept] = video
            kept += 1
        else:
            counts[video, 0] = counts[video, 1] = counts[video, 2] = 0
    return videos[:kept]


@kernel
def _upper_half(count: float) -> np.uint32:
    return (np.float32(count).view(np.uint32) + 0x8000) >> 16


@kernel
def refresh_rows(
    owners: np.ndarray, ends: np.ndarray, data: np.ndarray, viewers: np.ndarray, cap: int, counter: Counter
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Fold each row into one chunk and rank it. Returns the rows' ends and bytes, then the top lists'."""
    counts = counter.counts
    folded, folded_ends, at = (
        np.empty(len(data) + 1024, np.uint8),
        np.empty(len(owners), np.int64),
        int64(0),
    )
    tops, top_ends, listed = (
        np.empty(len(owners) * sum(TOP_SIZES), TOP_ENTRY),
        np.empty(len(owners), np.int64),
        0,
    )
    for index, owner in enumerate(owners):
        videos = _read_row(data[ends[index - 1] if index else 0 : ends[index]], counter)
        if len(videos) > cap:
            videos = _drop_weakest(counts, videos, cap - cap // 8)  # room for newcomers to gather counts
        chosen = np.zeros(len(videos), np.bool_)
        for tally in range(3):
            size = TOP_SIZES[tally]
            scores, places = np.zeros(size), np.full(size, -1, np.int32)
            for place, video in enumerate(videos):
                score = np.float64(counts[video, tally])
                if tally == CO_VIEWS:
                    score /= max(viewers[owner] + viewers[video] - score, score) + SHRINK
                if score > scores[0]:
                    offer(scores, places, score, int32(place))
            for best in places:
                if best >= 0 and not chosen[best]:
                    chosen[best] = True
                    video, top = videos[best], tops[listed]
                    top["video"], top["co_views"] = video, _upper_half(counts[video, CO_VIEWS] / 1)
                    top["after"] = _upper_half(counts[video, AFTER] / NEAR_UNIT)
                    top["before"] = _upper_half(counts[video, BEFORE] / NEAR_UNIT)
                    listed += 1
        folded = _with_room(folded, at, len(videos) * MAX_ENTRY_BYTES + 1)
        folded_ends[index] = at = _write_chunk(counts, videos, folded, at)
        top_ends[index] = listed * TOP_ENTRY_BYTES
    return folded_ends, folded[:at], top_ends, tops[:listed]
