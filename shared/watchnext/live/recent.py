"""The site's latest views, listed by viewer and by video, so that trails are walked without Redis."""

from typing import NamedTuple

import numpy as np

from watchnext.live.heat import VIEW
from watchnext.live.jit import int64, kernel, leaf
from watchnext.live.tables import NONE, assign_rows

KEPT_VIEWS = 500_000  # at least this many, and at most twice as many
LATEST_VIEWS, LATEST_HALF_LIVES = 1200, (80, 400)  # counted in views

START, LENGTH = range(2)  # a span's columns
VIDEO, PLACE = range(2)  # of a trail's entry: what was viewed, and where among the views
TRAIL, STEP = range(2)  # of a video's entry: whose view it was, and where on their trail


class Lists(NamedTuple):
    """A trail is one viewer's views in order. Each list lies in one piece, so that reading it is quick."""

    entries: np.ndarray
    trails: np.ndarray  # spans of `entries`
    by_video: np.ndarray  # likewise
    viewers: np.ndarray  # by trail
    by_viewer: np.ndarray  # an open-addressed table of trails
    slots: np.ndarray  # scratch space by trail


@leaf
def slot_of_viewer(by_viewer: np.ndarray, viewers: np.ndarray, viewer: int) -> int:
    slot = viewer & (len(by_viewer) - 1)
    while by_viewer[slot] != NONE and viewers[by_viewer[slot]] != viewer:
        slot = (slot + 1) & (len(by_viewer) - 1)
    return slot


@leaf
def _append(entries: np.ndarray, used: int, spans: np.ndarray, owner: int, first: int, second: int) -> int:
    """A list is full at each power of two, and then moves to twice the room. Returns the entries in use."""
    start, length = spans[owner, START], spans[owner, LENGTH]
    if not length & (length - 1):
        for at in range(length):
            entries[used + at, 0], entries[used + at, 1] = entries[start + at, 0], entries[start + at, 1]
        spans[owner, START] = used
        used += max(2 * length, 1)
    entries[spans[owner, START] + length, 0], entries[spans[owner, START] + length, 1] = first, second
    spans[owner, LENGTH] += 1
    return used


@kernel
def _list_views(views: np.ndarray, first: int, lists: Lists, used: int, trail_count: int) -> tuple[int, int]:
    entries, trails, by_video, viewers, by_viewer, _ = lists
    for place in range(first, len(views)):
        if views[place]["in_order"]:
            viewer, video = views[place]["viewer"], int64(views[place]["video"])
            slot = slot_of_viewer(by_viewer, viewers, viewer)
            if by_viewer[slot] == NONE:
                by_viewer[slot], viewers[trail_count] = trail_count, viewer
                trail_count += 1
            trail = int64(by_viewer[slot])
            used = _append(entries, used, by_video, video, trail, int64(trails[trail, LENGTH]))
            used = _append(entries, used, trails, trail, video, place)
    return used, trail_count


@kernel
def count_latest(views: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each video's views among the site's latest, fading by their number rather than by time."""
    size = min(len(views), LATEST_VIEWS)
    visits = np.empty(size, np.int32)
    for age in range(size):
        visits[age] = views[len(views) - 1 - age]["video"]
    videos = assign_rows(visits, slots)
    table, quick, slow = np.zeros((len(videos), 2), np.float32), 1.0, 1.0
    for age, video in enumerate(visits):
        if views[len(views) - 1 - age]["in_order"]:
            table[slots[video], 0] += quick
            table[slots[video], 1] += slow
        quick, slow = quick * 0.5 ** (1 / LATEST_HALF_LIVES[0]), slow * 0.5 ** (1 / LATEST_HALF_LIVES[1])
    return videos, table


class RecentViews:
    def __init__(self, views: np.ndarray, video_count: int) -> None:
        self.added = 0
        self._lay_out(views, video_count)

    def _lay_out(self, views: np.ndarray, video_count: int, coming: int = 0) -> None:
        room = max(2 * len(views), len(views) + coming, 1024)
        self._room = np.empty(room, VIEW)
        self._room[: len(views)] = views
        self.views = self._room[: len(views)]
        self.lists = Lists(
            # A view is on two lists, each of which uses under 4 places for it.
            entries=np.empty((8 * room, 2), np.int32),
            trails=np.zeros((room, 2), np.int32),
            by_video=np.zeros((video_count, 2), np.int32),
            viewers=np.empty(room, np.int64),
            by_viewer=np.full(1 << (2 * room).bit_length(), NONE, np.int32),
            slots=np.empty(room, np.int32),
        )
        self._in_use = _list_views(self.views, 0, self.lists, 0, 0)

    def make_room_for_videos(self, video_count: int) -> None:
        by_video = self.lists.by_video
        self.lists = self.lists._replace(
            by_video=np.pad(by_video, ((0, video_count - len(by_video)), (0, 0)))
        )

    def add(self, views: np.ndarray) -> None:
        if len(self.views) + len(views) > len(self._room):
            self._lay_out(self.views[-KEPT_VIEWS:], len(self.lists.by_video), len(views))
        first = len(self.views)
        self.views = self._room[: first + len(views)]
        self.views[first:] = views
        self.added += len(views)
        self._in_use = _list_views(self.views, first, self.lists, *self._in_use)

    def remove(self, viewers: list[int]) -> np.ndarray:
        """Take these viewers' views out, and return them."""
        theirs = np.isin(self.views["viewer"], viewers)
        removed = self.views[theirs]
        if len(removed):
            self._lay_out(self.views[~theirs], len(self.lists.by_video))
        return removed
