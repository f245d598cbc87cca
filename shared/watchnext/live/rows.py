"""A video's row: how often each other video shares a viewer with it, follows it and precedes it.

A row is a run of chunks, so a change to it is one more chunk. A chunk lists videos in rising order as
varints, `gap * 4 + form` and then the counts that the form has, and ends with a zero byte.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np
from numba.cpython.unsafe import numbers

from watchnext.live.jit import int64, kernel, leaf
from watchnext.live.top import highest, key_of

trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)

PAIR_ALL_UP_TO = 1000  # a viewer's first views pair with all earlier ones,
PAIR_WINDOW = 50  # later ones with this many,
PAIR_NONE_FROM = 10_000  # and a crawler's with none
NEAR_STEPS = 10
NEAR_UNIT = 60  # what a direct successor adds; one `d` steps away adds a `d`th of it
NEAR_SAYS = NEAR_UNIT // np.maximum(np.arange(NEAR_STEPS + 1), 1)
SHRINK = 10  # imagined viewers who shared nothing, so that a coincidence does not rank first
TOP_SIZES = (50, 40, 24)  # of a top list: by Jaccard, by following, by preceding

CO_VIEWS, AFTER, BEFORE = range(3)
ONE_CO_VIEW, CO_VIEWS_ONLY, ALL_COUNTS, ONE_NEAR = range(4)  # the last: one co-view, and a count on one side
MAX_ENTRY_BYTES = 36

# Counts are the upper half of a float32: whole up to 256, within 1% beyond.
TOP_ENTRY = np.dtype([("video", "<i4"), ("co_views", "<u2"), ("after", "<u2"), ("before", "<u2")])
TOP_ENTRY_BYTES = TOP_ENTRY.itemsize


class Chunks(NamedTuple):
    """Bytes for each of several videos, laid end to end."""

    videos: np.ndarray  # int32
    ends: np.ndarray  # int64
    data: np.ndarray  # uint8

    def pieces(self) -> list[bytes]:
        data = self.data.tobytes()
        return [data[start:end] for start, end in pairwise([0, *self.ends.tolist()])]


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


@leaf
def _touch(bits: np.ndarray, summary: np.ndarray, video: int) -> None:
    bits[video >> 6] |= 1 << (video & 63)
    summary[video >> 12] |= 1 << (video >> 6 & 63)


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
def _take(data: np.ndarray, at: int) -> tuple[int, int]:
    value, shift = int64(data[at] & 127), 7
    while data[at] >= 128:
        at += 1
        value |= int64(data[at] & 127) << shift
        shift += 7
    return value, at + 1


@leaf
def _zigzag(count: int) -> int:
    """The sign as the lowest bit, since an erasure subtracts."""
    return count << 1 ^ count >> 63


@leaf
def _write_chunk(counts: np.ndarray, videos: np.ndarray, data: np.ndarray, at: int) -> int:
    """Write these videos' counts and zero them."""
    previous, began = -1, at
    for video in videos:
        co_views, after, before = counts[video, 0], counts[video, 1], counts[video, 2]
        if co_views or after or before:
            gap = (video - previous) * 4
            if co_views == 1 and not (after or before):
                at = _put(data, at, gap + ONE_CO_VIEW)
            elif co_views == 1 and min(after, before) == 0:
                at = _put(data, _put(data, at, gap + ONE_NEAR), (after + before) * 2 + (before > 0))
            elif not (after or before):
                at = _put(data, _put(data, at, gap + CO_VIEWS_ONLY), _zigzag(co_views))
            else:
                at = _put(data, _put(data, at, gap + ALL_COUNTS), _zigzag(co_views))
                at = _put(data, _put(data, at, _zigzag(after)), _zigzag(before))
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


class Views(NamedTuple):
    """Viewers' views, end to end."""

    videos: np.ndarray
    in_order: np.ndarray
    starts: np.ndarray
    old_counts: np.ndarray  # of each viewer's views, this many were paired before
    signs: np.ndarray  # -1 takes a viewer's pairs back


def pair_chunks(views: Views, counter: Counter, shards: int, kept: np.ndarray | None = None) -> Chunks:
    """What the pairs that new views make add to each row, in order of shard. `kept` is a mask of the rows wanted."""
    rows, heads, chains = _chain_places(views, counter)
    if kept is not None:
        rows, heads = rows[kept[rows]], heads[kept[rows]]
    order = np.argsort((rows % shards).astype(np.int16), kind="stable")
    return Chunks(rows[order], *_write_pairs(views, heads[order], chains, counter))


@kernel
def _chain_places(views: Views, counter: Counter) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The videos that gain pairs, a place of each, and for each place its viewer and that video's next."""
    videos, _, starts, old_counts, _ = views
    counts, bits, summary, _ = counter  # borrowed for the heads of the chains
    chains = np.empty((len(videos), 2), np.int32)
    for viewer, old in enumerate(old_counts):
        size = min(starts[viewer + 1] - starts[viewer], PAIR_NONE_FROM)
        if size > max(old, 1):
            for step in range(0 if old < PAIR_ALL_UP_TO else old - PAIR_WINDOW, size):
                place = starts[viewer] + step
                video = videos[place]
                chains[place, 0], chains[place, 1] = viewer, counts[video, 0] - 1
                counts[video, 0] = place + 1
                _touch(bits, summary, video)
    rows = _list_touched(counter).copy()
    heads = np.empty(len(rows), np.int64)
    for index, video in enumerate(rows):
        heads[index], counts[video, 0] = counts[video, 0] - 1, 0
    return rows, heads, chains


@kernel
def _write_pairs(
    views: Views, heads: np.ndarray, chains: np.ndarray, counter: Counter
) -> tuple[np.ndarray, np.ndarray]:
    videos, in_order, starts, old_counts, signs = views
    counts, bits, summary, _ = counter
    ends, data, at = np.empty(len(heads), np.int64), np.empty(1024 + 16 * len(videos), np.uint8), int64(0)
    for index in range(len(heads)):
        place = heads[index]
        while place >= 0:
            viewer = chains[place, 0]
            first, old, sign = starts[viewer], old_counts[viewer], signs[viewer]
            step, size = place - first, min(starts[viewer + 1] - first, PAIR_NONE_FROM)
            low = first + (old if step < old else 0 if step < PAIR_ALL_UP_TO else step - PAIR_WINDOW)
            high = first + min(size, max(PAIR_ALL_UP_TO, step + PAIR_WINDOW + 1))
            for other in range(low, high):
                if other != place:
                    counts[videos[other], CO_VIEWS] += sign
                    _touch(bits, summary, videos[other])
            if in_order[place]:
                for other in range(max(low, place - NEAR_STEPS), min(high, place + NEAR_STEPS + 1)):
                    if other != place and in_order[other]:
                        side = AFTER if other > place else BEFORE
                        counts[videos[other], side] += sign * NEAR_SAYS[abs(other - place)]
            place = chains[place, 1]
        touched = _list_touched(counter)
        data = _with_room(data, at, len(touched) * MAX_ENTRY_BYTES + 1)
        ends[index] = at = _write_chunk(counts, touched, data, at)
    return ends, data[:at]


@kernel
def _read_row(row: np.ndarray, counter: Counter) -> np.ndarray:
    """Sum a row's chunks into the counter, and list the videos that are left with a co-view."""
    counts, bits, summary, _ = counter
    video, at = -1, int64(0)
    while at < len(row):
        head, at = _take(row, at)
        if not head:
            video = -1
            continue
        video, form = video + (head >> 2), head & 3
        _touch(bits, summary, video)
        if form == ONE_CO_VIEW:
            counts[video, CO_VIEWS] += 1
        elif form == ONE_NEAR:
            value, at = _take(row, at)
            counts[video, CO_VIEWS] += 1
            counts[video, AFTER + (value & 1)] += value >> 1
        else:
            for tally in range(3 if form == ALL_COUNTS else 1):
                value, at = _take(row, at)
                counts[video, tally] += value >> 1 ^ -(value & 1)
    touched, kept = _list_touched(counter), 0
    for video in touched:
        if counts[video, CO_VIEWS] > 0:
            counts[video, AFTER] = max(counts[video, AFTER], 0)
            counts[video, BEFORE] = max(counts[video, BEFORE], 0)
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
    keys = np.empty(len(videos), np.int32)
    for back, video in enumerate(videos[::-1]):
        strength = counts[video, CO_VIEWS] * NEAR_UNIT + 2 * (counts[video, AFTER] + counts[video, BEFORE])
        keys[back] = min(strength, 2**31 - 1)
    stays, kept = np.zeros(len(videos), np.bool_), 0
    for back in highest(keys, keep):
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
def _rank(
    counts: np.ndarray, videos: np.ndarray, own_viewers: float, viewers: np.ndarray, top: np.ndarray
) -> int:
    """Write a row's top list, and return its length."""
    keys = np.empty((3, len(videos)), np.int32)
    for place, video in enumerate(videos):
        co_views = np.float32(counts[video, CO_VIEWS])
        either = max(np.float32(own_viewers + viewers[video]) - co_views, co_views)
        keys[CO_VIEWS, place] = key_of(co_views / (either + np.float32(SHRINK)), True)
        for side in (AFTER, BEFORE):
            keys[side, place] = key_of(np.float32(counts[video, side]), counts[video, side] > 0)
    chosen, listed = np.zeros(len(videos), np.bool_), 0
    for tally in range(3):
        for best in highest(keys[tally], TOP_SIZES[tally]):
            if not chosen[best]:
                chosen[best] = True
                video, entry = videos[best], top[listed]
                entry["video"], entry["co_views"] = video, _upper_half(counts[video, CO_VIEWS] / 1)
                entry["after"] = _upper_half(counts[video, AFTER] / NEAR_UNIT)
                entry["before"] = _upper_half(counts[video, BEFORE] / NEAR_UNIT)
                listed += 1
    return listed


@kernel
def refresh_rows(rows: Chunks, viewers: np.ndarray, cap: int, counter: Counter) -> tuple[Chunks, Chunks]:
    """Each row folded into one chunk, and its top list."""
    owners, ends, data = rows
    folded, at = np.empty(len(data) + 1024, np.uint8), int64(0)
    tops, listed = np.empty(len(owners) * sum(TOP_SIZES), TOP_ENTRY), 0
    folded_ends, top_ends = np.empty(len(owners), np.int64), np.empty(len(owners), np.int64)
    for index, owner in enumerate(owners):
        videos = _read_row(data[ends[index - 1] if index else 0 : ends[index]], counter)
        if len(videos) > cap:
            kept = cap - cap // 8  # leaves room for newcomers to gather counts
            videos = _drop_weakest(counter.counts, videos, kept)
        listed += _rank(counter.counts, videos, viewers[owner], viewers, tops[listed:])
        top_ends[index] = listed * TOP_ENTRY_BYTES
        folded = _with_room(folded, at, len(videos) * MAX_ENTRY_BYTES + 1)
        folded_ends[index] = at = _write_chunk(counter.counts, videos, folded, at)
    return Chunks(owners, folded_ends, folded[:at]), Chunks(owners, top_ends, tops[:listed].view(np.uint8))
