"""Site-wide state that each process keeps as arrays, by following the store's feed.

Every follower folds the same entries in the same order, so all agree on video numbers and the clock.
"""

from functools import cached_property
from typing import Any

import cramjam
import msgspec
import numpy as np
import safetensors.numpy

from watchnext.live.heat import CLOCK_VIEWERS, HALF_LIVES_MS, VIEW, add_views, warmth_at
from watchnext.live.history import TALLIES, TALLY_CHANGE, VIEWERS, VOUCHERS
from watchnext.live.jit import kernel
from watchnext.live.recent import RecentViews, count_latest
from watchnext.live.rows import Counter
from watchnext.live.standing import Standing
from watchnext.store import keys
from watchnext.store.base import Replaced, Store
from watchnext.store.news import News, unpack_news

BY_VIDEO = ("tallies", "heat", "spans_ms")
SITE_WIDE = ("site_tallies", "site_heat", "bases_ms", "leaders")


def viewer_number(digest: str) -> int:
    return int(digest[:15], 16)


@kernel
def _add_tallies(changes: np.ndarray, tallies: np.ndarray, site_tallies: np.ndarray) -> np.ndarray:
    """Returns the videos that gained their first voucher or lost their last."""
    flipped, count = np.empty(len(changes), np.int32), 0
    for change in changes:
        video, tally = change["video"], change["tally"]
        was_vouched = tallies[video, VOUCHERS] > 0
        tallies[video, tally] += change["change"]
        site_tallies[tally] += change["change"]
        if was_vouched != (tallies[video, VOUCHERS] > 0):
            flipped[count] = video
            count += 1
    return flipped[:count]


class Mirror:
    def __init__(self, store: Store) -> None:
        self.store, self.epoch = store, store.epoch
        self.position = 0
        self.erased_at = 0  # the position of the latest erasure
        self.bytes_followed = 0
        self.video_ids: list[str] = []
        self.numbers: dict[str, int] = {}
        # For the one reader that keeps a catalogue, to take and clear.
        self.changed_in_catalog: set[int] = set()
        self.changed_in_vouchers: set[int] = set()

        self.tallies = np.zeros((0, TALLIES))
        self.heat = np.zeros((0, len(HALF_LIVES_MS)))
        self.spans_ms = np.zeros((0, 2), np.int64)
        self.site_tallies = np.zeros(TALLIES)
        self.site_heat = np.zeros(len(HALF_LIVES_MS))
        self.bases_ms = np.zeros(len(HALF_LIVES_MS))
        self.leaders = np.full((CLOCK_VIEWERS, 2), -1, np.int64)
        self.clock_ms = 0
        self.recent = RecentViews(np.empty(0, VIEW), 0)
        self._make_room(64)

    @property
    def room(self) -> int:
        """The length of arrays by video, whose last place is always spare, so that -1 means no video."""
        return len(self.tallies)

    @cached_property
    def standing(self) -> Standing:
        heat_scale = 1 / warmth_at(self.clock_ms, self.bases_ms)
        return Standing(self.tallies, self.heat, self.site_tallies, self.site_heat, heat_scale)

    @cached_property
    def latest(self) -> tuple[np.ndarray, np.ndarray]:
        return count_latest(self.recent.views, self.slots)

    def follow(self, feed_end: bytes | None) -> None:
        """Catch up to at least this value of `keys.FEED_END`."""
        if self.epoch != self.store.epoch:
            raise Replaced("Redis has restarted or is being rebuilt.")
        while self.position < int(feed_end or 0):
            for worked_out in ("standing", "latest"):
                vars(self).pop(worked_out, None)
            entries = self.store.entries_after(keys.FEED, self.position)
            if not entries or entries[0][0] != self.position + 1:
                self._restore()
                continue
            for self.position, news in entries:
                self.bytes_followed += len(news)
                self._fold(unpack_news(news))

    def catch_up(self) -> None:
        self.follow(self.store.get([keys.FEED_END])[0])

    def _fold(self, news: News) -> None:
        if news.introduced or news.catalog:
            self._introduce(news.introduced + news.catalog)
            self.changed_in_catalog.update(self.numbers[video_id] for video_id in news.catalog)
        if news.tallies:
            flipped = _add_tallies(np.frombuffer(news.tallies, TALLY_CHANGE), self.tallies, self.site_tallies)
            self.changed_in_vouchers.update(flipped.tolist())
        if news.erased:
            self._cool(self.recent.remove(news.erased))
            self.leaders[np.isin(self.leaders[:, 0], news.erased), 0] = -1
            self.erased_at = self.position
        if news.views:
            views = np.frombuffer(bytearray(news.views), VIEW)
            self.clock_ms = add_views(
                views, self.heat, self.site_heat, self.bases_ms, self.leaders, self.spans_ms, self.clock_ms
            )
            self.recent.add(views)

    def _cool(self, views: np.ndarray) -> None:
        videos, warmth = views["video"], warmth_at(np.minimum(views["time_ms"], self.clock_ms), self.bases_ms)
        before = self.heat[videos]
        np.subtract.at(self.heat, videos, warmth)
        # Subtraction leaves rounding dust, which must not rank as heat.
        self.heat[videos] *= (self.heat[videos] > before * 1e-9) & (self.viewers[videos, None] > 0)
        self.site_heat = np.maximum(self.site_heat - warmth.sum(0), 0)

    def _introduce(self, video_ids: list[str]) -> None:
        for video_id in video_ids:
            if video_id not in self.numbers:
                self.numbers[video_id] = len(self.video_ids)
                self.video_ids.append(video_id)
        if len(self.video_ids) >= self.room:
            self._make_room(len(self.video_ids) * 5 // 4)

    def _make_room(self, room: int) -> None:
        for name in BY_VIDEO:
            array = getattr(self, name)
            setattr(self, name, np.pad(array, ((0, room - len(array)), (0, 0))))
        self.recent.make_room_for_videos(room)
        self.counter = Counter.for_videos(room)
        self.viewers, self.slots = self.tallies[:, VIEWERS], np.empty(room, np.int32)

    def snapshot(self) -> bytes:
        arrays = {name: getattr(self, name)[: len(self.video_ids)] for name in BY_VIDEO}
        arrays |= {name: getattr(self, name) for name in SITE_WIDE}
        about = msgspec.msgpack.encode((self.position, self.erased_at, self.clock_ms, self.video_ids))
        arrays |= {"about": np.frombuffer(about, np.uint8), "recent": self.recent.views.view(np.uint8)}
        return bytes(cramjam.zstd.compress(safetensors.numpy.save(arrays), level=1))

    def _restore(self) -> None:
        """For a follower that is behind the feed's start."""
        (snapshot,) = self.store.get([keys.SNAPSHOT])
        arrays = safetensors.numpy.load(bytes(cramjam.zstd.decompress(snapshot))) if snapshot else {}
        about: Any = msgspec.msgpack.decode(arrays["about"].tobytes()) if arrays else [0]
        if about[0] <= self.position:
            raise Replaced("Part of the state is missing from Redis. Run `watchnext rebuild`.")
        self.position, self.erased_at, self.clock_ms, self.video_ids = about
        self.numbers = {video_id: number for number, video_id in enumerate(self.video_ids)}
        room = max(self.room, len(self.video_ids) + 1)
        for name in BY_VIDEO + SITE_WIDE:
            setattr(self, name, arrays[name].copy())
        self.recent = RecentViews(arrays["recent"].view(VIEW), room)
        self._make_room(room)
        self.changed_in_catalog = set(range(len(self.video_ids)))
