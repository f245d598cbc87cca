"""The processing function: records in, one guarded write out."""

from collections.abc import Container, Iterable, Sequence

import numpy as np

from watchnext.live.heat import VIEW
from watchnext.live.history import LATE, VIEWED
from watchnext.live.jit import kernel
from watchnext.live.rows import PAIR_NONE_FROM, Chunks, Views, pair_chunks
from watchnext.log.base import Offsets
from watchnext.log.records import Placed
from watchnext.processing.refreshing import Refresher
from watchnext.processing.viewers import Applied, apply_changes
from watchnext.settings import Settings
from watchnext.store import keys
from watchnext.store.base import Store, Write, pack_offset, stamp_of, unpack_offset
from watchnext.store.mirror import Mirror, viewer_number
from watchnext.store.news import News
from watchnext.store.rows import journal_entries
from watchnext.store.videos import apply_catalog
from watchnext.store.viewers import Changes, Viewer, changes_by_viewer


def read_offsets(store: Store, partitions: Iterable[int]) -> Offsets:
    partitions = list(partitions)
    values = store.get(list(map(keys.offset, partitions)))
    return dict(zip(partitions, map(unpack_offset, values), strict=True))


@kernel
def _list_views(
    entries: np.ndarray, starts: np.ndarray, views_before: np.ndarray, viewers: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Of histories laid end to end: the viewed videos, which came in order, their starts, and the new views."""
    videos, in_order = np.empty(len(entries), np.int32), np.empty(len(entries), np.bool_)
    view_starts, new_views = np.zeros(len(starts), np.int64), np.empty(len(entries), VIEW)
    count = new_count = 0
    for history in range(len(viewers)):
        for entry in entries[starts[history] : starts[history + 1]]:
            if entry["flags"] & VIEWED:
                videos[count], in_order[count] = entry["video"], not entry["flags"] & LATE
                if views_before[history] <= count - view_starts[history] < PAIR_NONE_FROM:
                    view = new_views[new_count]
                    view["viewer"], view["video"] = viewers[history], entry["video"]
                    view["time_ms"], view["in_order"] = entry["time_ms"], in_order[count]
                    new_count += 1
                count += 1
        view_starts[history + 1] = count
    return videos[:count], in_order[:count], view_starts, new_views[:new_count]


class Processor:
    """Holds only copies of what is stored, so any worker can take over any partition. Good for one epoch."""

    def __init__(
        self, mirror: Mirror, settings: Settings, shards: int, only_rows: Container[str] | None = None
    ) -> None:
        """A replay knows which videos' rows it will read, and has `only_rows` kept."""
        self.mirror, self.store = mirror, mirror.store
        self.refresher = Refresher(mirror, settings.row_cap, shards)
        self._settings, self._shards = settings, shards
        self._only_rows, self._kept = only_rows, np.empty(0, bool)

    def apply(self, starts: Offsets, ends: Offsets, placed: Sequence[Placed]) -> bool:
        """Apply the records from `starts` up to `ends`. False if the store is elsewhere."""
        # An expiry is judged on the stored viewer, so what precedes it is stored first.
        while cuts := {
            partition: offset
            for partition, offset, record in reversed(placed)
            if record.expiries and offset > starts[partition]
        }:
            reach = ends | cuts
            if not self._commit(starts, reach, [one for one in placed if one.offset < reach[one.partition]]):
                return False
            starts, placed = reach, [one for one in placed if one.offset >= reach[one.partition]]
        return self._commit(starts, ends, placed)

    def _commit(self, starts: Offsets, ends: Offsets, placed: Sequence[Placed]) -> bool:
        apply_catalog(self.store, placed)
        changes: dict[str, Changes] = {}
        write = Write()
        for partition, end in ends.items():
            write.expected[keys.offset(partition)] = pack_offset(starts[partition])
            write.values[keys.offset(partition)] = pack_offset(end)
            records = (one.record for one in placed if one.partition == partition)
            for digest, change in changes_by_viewer(records).items():
                if changes.setdefault(digest, change) is not change:
                    changes[digest].extend(change)
                write.settled[keys.pending(digest)] = max(end, write.settled.get(keys.pending(digest), 0))
        if changes:
            self._introduce([event.video_id for one in placed for event in one.record.events])
            self._change_viewers(changes, write)
        return self.store.commit(write)

    def _introduce(self, video_ids: list[str | None]) -> None:
        """Give numbers to videos that have none."""
        numbers = self.mirror.numbers
        if unknown := [one for one in dict.fromkeys(video_ids) if one and one not in numbers]:
            self.store.commit(Write(entries={keys.FEED: News(introduced=unknown).pack()}))
            self.mirror.catch_up()

    def _change_viewers(self, changes: dict[str, Changes], write: Write) -> None:
        viewer_keys = list(map(keys.viewer, changes))
        feed_end, *values = self.store.get([keys.FEED_END, *viewer_keys])
        self.mirror.follow(feed_end)
        viewers = list(map(Viewer.unpack, values))
        applied = apply_changes(viewers, list(changes.values()), self.mirror.numbers, self._settings)
        # Guarded too, since someone else's producer may spread one viewer over two partitions.
        write.expected.update(zip(viewer_keys, map(stamp_of, values), strict=True))
        write.values.update(zip(viewer_keys, map(Viewer.pack, viewers), strict=True))

        numbers = list(map(viewer_number, changes))
        chunks, views = self._pair(applied, numbers)
        write.entries = journal_entries(chunks, self._shards)
        news = News(
            tallies=b"".join([part.tobytes() for part in applied.tallies]),
            views=views[np.argsort(views["time_ms"], kind="stable")].tobytes(),
            erased=[numbers[place] for place in applied.erased],
        )
        if news.tallies or news.erased:
            write.entries[keys.FEED] = news.pack()

    def _pair(self, applied: Applied, numbers: list[int]) -> tuple[Chunks, np.ndarray]:
        """The rows' changes, and the new views. An erased history is paired once more, negatively."""
        entries, starts, before = applied.entries, applied.starts, applied.views_before
        signs = np.ones(len(numbers), np.int64)
        if lost := list(applied.erased.values()):
            entries = np.concatenate([entries, *lost])
            starts = np.concatenate([starts, starts[-1] + np.cumsum(list(map(len, lost)))])
            before, signs = np.pad(before, (0, len(lost))), np.pad(signs, (0, len(lost)), constant_values=-1)
        owners = np.array(numbers + [-1] * len(lost))
        videos, in_order, view_starts, views = _list_views(entries, starts, before, owners)
        paired = Views(videos, in_order, view_starts, before, signs)
        chunks = pair_chunks(paired, self.mirror.counter, self._shards, self._kept_rows())
        return chunks, views[views["viewer"] >= 0] if lost else views

    def _kept_rows(self) -> np.ndarray | None:
        if self._only_rows is None:
            return None
        if new := self.mirror.video_ids[len(self._kept) :]:
            self._kept = np.append(self._kept, [video_id in self._only_rows for video_id in new])
        return self._kept
