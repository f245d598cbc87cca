"""Stored top lists, kept in the process until any of them is rewritten. It saves a round trip."""

from watchnext.store import keys
from watchnext.store.base import Store

MOST_KEPT = 20_000


class TopLists:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept: dict[int, bytes] = {}
        self._stamp: bytes | None = None

    def follow(self, stamp: bytes | None) -> None:
        """Take the value of `keys.TOPS_STAMP`, read for this request."""
        if stamp != self._stamp or len(self._kept) > MOST_KEPT:
            self._kept, self._stamp = {}, stamp

    def keep(self, videos: list[int], tops: list[bytes | None]) -> None:
        for video, top in zip(videos, tops, strict=False):
            self._kept[video] = top or b""

    def of(self, videos: list[int]) -> list[bytes]:
        kept = self._kept
        if missing := [video for video in videos if video not in kept]:
            self.keep(missing, self._store.get(list(map(keys.top, missing))))
        return [kept[video] for video in videos]
