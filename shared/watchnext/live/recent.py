"""The site's latest views, linked by viewer and by video, so that trails are walked without Redis."""

import numpy as np

from watchnext.live.heat import VIEW
from watchnext.live.jit import kernel

KEPT_VIEWS = 500_000  # at least this many, and at most twice as many

# Columns of `links`. A trail is known by the place of its first view, which also holds its length.
VIDEO, TRAIL, EARLIER, LATER, SAME_VIDEO, LENGTH, STEP = range(7)
NONE = -1


@kernel
def _link(
    views: np.ndarray, first: int, links: np.ndarray, by_viewer: np.ndarray, by_video: np.ndarray
) -> None:
    """`by_viewer` is an open-addressed table of each viewer's latest place."""
    viewers = views["viewer"]
    for place in range(first, len(views)):
        viewer, video = viewers[place], views[place]["video"]
        links[place, VIDEO], links[place, TRAIL], links[place, LENGTH] = video, place, 0
        links[place, EARLIER] = links[place, LATER] = links[place, SAME_VIDEO] = NONE
        if not views[place]["in_order"]:
            continue
        slot = viewer & (len(by_viewer) - 1)
        while by_viewer[slot] != NONE and viewers[by_viewer[slot]] != viewer:
            slot = (slot + 1) & (len(by_viewer) - 1)
        earlier = by_viewer[slot]
        if earlier != NONE:
            links[place, TRAIL], links[place, EARLIER] = links[earlier, TRAIL], earlier
            links[earlier, LATER] = place
        links[place, STEP] = links[links[place, TRAIL], LENGTH]
        links[links[place, TRAIL], LENGTH] += 1
        links[place, SAME_VIDEO] = by_video[video]
        by_viewer[slot] = by_video[video] = place


class RecentViews:
    def __init__(self, views: np.ndarray, video_count: int) -> None:
        self.added = 0
        self._lay_out(views, video_count)

    def _lay_out(self, views: np.ndarray, video_count: int, coming: int = 0) -> None:
        room = max(2 * len(views), len(views) + coming, 1024)
        self._room = np.empty(room, VIEW)
        self._room[: len(views)] = views
        self.views = self._room[: len(views)]
        self.links = np.empty((room, 7), np.int32)
        self._by_viewer = np.full(1 << (2 * room).bit_length(), NONE, np.int32)
        self.by_video = np.full(video_count, NONE, np.int32)
        _link(self.views, 0, self.links, self._by_viewer, self.by_video)

    @property
    def viewers(self) -> np.ndarray:
        return self._room["viewer"]

    def make_room_for_videos(self, video_count: int) -> None:
        self.by_video = np.pad(self.by_video, (0, video_count - len(self.by_video)), constant_values=NONE)

    def add(self, views: np.ndarray) -> None:
        if len(self.views) + len(views) > len(self._room):
            self._lay_out(self.views[-KEPT_VIEWS:], len(self.by_video), len(views))
        first = len(self.views)
        self.views = self._room[: first + len(views)]
        self.views[first:] = views
        self.added += len(views)
        _link(self.views, first, self.links, self._by_viewer, self.by_video)

    def remove(self, viewers: list[int]) -> np.ndarray:
        """Take these viewers' views out, and return them."""
        theirs = np.isin(self.views["viewer"], viewers)
        removed = self.views[theirs]
        if len(removed):
            self._lay_out(self.views[~theirs], len(self.by_video))
        return removed
