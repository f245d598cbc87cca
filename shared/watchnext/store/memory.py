"""A store in dicts, for replaying history."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence

from watchnext.live.rows import Chunks
from watchnext.store import keys
from watchnext.store.base import Refresh, Write, new_stamp, stamp_of


def _split(chunks: Chunks) -> Iterator[tuple[int, bytes]]:
    data, ends = chunks.data.tobytes(), chunks.ends.tolist()
    pieces = (data[start:end] for start, end in zip([0, *ends], ends, strict=False))
    return zip(chunks.videos.tolist(), pieces, strict=True)


class MemoryStore:
    def __init__(self) -> None:
        self.epoch = new_stamp()
        self._values: dict[bytes, bytes] = {}
        self._appended: defaultdict[int, defaultdict[int, bytearray]] = defaultdict(
            lambda: defaultdict(bytearray)
        )
        self._feed: dict[int, bytes] = {}
        self._feed_end = 0

    def get(self, wanted: Sequence[bytes]) -> list[bytes | None]:
        return [self._row(key) if key.startswith(keys.ROW) else self._values.get(key) for key in wanted]

    def _row(self, key: bytes) -> bytes | None:
        video = int(key.removeprefix(keys.ROW))
        tails = (shard.get(video, b"") for shard in self._appended.values())
        return b"".join([self._values.get(key, b""), *tails]) or None

    def _set(self, key: bytes, value: bytes) -> None:
        if value:
            self._values[key] = value
        else:
            self._values.pop(key, None)

    def commit(self, write: Write) -> bool:
        if any(stamp_of(self._values.get(key)) != stamp for key, stamp in write.expected.items()):
            return False
        for key, value in write.values.items():
            self._set(key, value)
        for video, chunk in _split(write.appends):
            self._appended[video % write.shards][video] += chunk
        if write.news:
            self._feed_end += 1
            self._feed[self._feed_end] = write.news
            self._values[keys.FEED_END] = b"%d" % self._feed_end
        if write.trim_feed_to:
            self._feed = {at: news for at, news in self._feed.items() if at > write.trim_feed_to}
        return True

    def commit_refresh(self, refresh: Refresh) -> bool:
        if stamp_of(self._values.get(keys.refresh_turn(refresh.shard))) != refresh.turn:
            return False
        self._values[keys.refresh_turn(refresh.shard)] = self._values[keys.TOPS_STAMP] = new_stamp()
        appended, ends = self._appended[refresh.shard], refresh.read_ends.tolist()
        parts = zip(_split(refresh.rows), _split(refresh.tops), [0, *ends], ends, strict=False)
        for (video, row), (_, top), start, end in parts:
            key = keys.row(video)
            if tail := appended.pop(video, bytearray())[end - start - len(self._values.get(key, b"")) :]:
                appended[video] = tail
            self._set(key, row)
            self._set(keys.top(video), top)
        return True

    def keep_for(self, key: bytes, value: bytes, seconds: int) -> None:
        self._set(key, value)

    def dirtiest(self, shard: int, count: int) -> list[int]:
        appended = self._appended[shard]
        return heapq.nlargest(count, appended, key=lambda video: len(appended[video]))

    def feed_after(self, position: int) -> list[tuple[int, bytes]]:
        return [(at, self._feed[at]) for at in range(position + 1, self._feed_end + 1) if at in self._feed]
