"""Slow chores that keep the store small and its top lists true."""

import time

from watchnext.processing.refreshing import Refresher
from watchnext.store import keys
from watchnext.store.base import Write, pack_offset, unpack_offset

MIN_FEED_BYTES = 2_000_000
ERASURE_SECONDS = 10
SWEEP_ROWS = 100


class Upkeep:
    def __init__(self, refresher: Refresher) -> None:
        self._refresher, self._mirror = refresher, refresher.mirror
        self._snapshot_bytes = self._followed_at_snapshot = self._trimmed_to = 0
        self._snapshot_at = 0.0
        self._sweep_from = self._sweep_position = 0

    def shorten_feed(self) -> None:
        """Store a snapshot, and drop the feed up to the one before, so that followers seldom need either."""
        mirror = self._mirror
        mirror.catch_up()
        growth = mirror.bytes_followed - self._followed_at_snapshot
        grown = growth > max(MIN_FEED_BYTES, self._snapshot_bytes // 2)
        rested = time.monotonic() - self._snapshot_at > ERASURE_SECONDS
        holds_erased = mirror.erased_at > self._trimmed_to and rested
        if not (grown or holds_erased):
            return
        (earlier,) = mirror.store.get([keys.SNAPSHOT_POSITION])
        if unpack_offset(earlier) > mirror.position:
            return
        snapshot = mirror.snapshot()
        write = Write(
            expected={keys.SNAPSHOT_POSITION: earlier or b""},
            values={keys.SNAPSHOT_POSITION: pack_offset(mirror.position), keys.SNAPSHOT: snapshot},
            trims={keys.FEED: unpack_offset(earlier)},
        )
        if mirror.store.commit(write):
            self._snapshot_bytes, self._followed_at_snapshot = len(snapshot), mirror.bytes_followed
            self._trimmed_to, self._snapshot_at = unpack_offset(earlier), time.monotonic()

    def sweep(self, shards: list[int]) -> None:
        """Rank a few more rows again, since a top list drifts as its neighbours gain viewers."""
        mirror, stride = self._mirror, self._refresher.shards
        if not self._sweep_from:
            if self._sweep_position == mirror.position:
                return
            self._sweep_position = mirror.position
        end = min(self._sweep_from + SWEEP_ROWS * stride, len(mirror.video_ids))
        for shard in shards:
            if videos := [
                video for video in range(self._sweep_from + shard, end, stride) if mirror.viewers[video]
            ]:
                self._refresher.refresh(shard, videos)
        self._sweep_from = end if end < len(mirror.video_ids) else 0
