"""Folding the journals into rows, and ranking those rows' top lists."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from watchnext.live.backlog import Backlog
from watchnext.live.rows import Chunks, refresh_rows
from watchnext.store import keys
from watchnext.store.base import Write, new_stamp, stamp_of
from watchnext.store.mirror import Mirror
from watchnext.store.rows import pack_rows, unpack_entry, unpack_rows

LONG_STEP, SHORT_STEP = 1_500_000, 200_000  # in bytes of rows: for throughput, and to return in about 2 ms


class Refresher:
    """Its backlogs are copies of the journals, so any worker can take over any shard. Good for one epoch."""

    def __init__(self, mirror: Mirror, row_cap: int, shards: int) -> None:
        self.mirror, self.shards = mirror, shards
        self._store, self._row_cap = mirror.store, row_cap
        self._backlogs: defaultdict[int, Backlog] = defaultdict(Backlog)
        self._trimmed_to: defaultdict[int, int] = defaultdict(int)

    @property
    def waiting_bytes(self) -> int:
        return sum(backlog.size for backlog in self._backlogs.values())

    def follow(self, shards: Sequence[int]) -> None:
        """Read what is new in these shards' journals, and let go of the other shards."""
        for shard in self._backlogs.keys() - shards:
            del self._backlogs[shard]
        ends = self._store.get([keys.end_of(keys.journal(shard)) for shard in shards])
        for shard, end in zip(shards, (int(end or 0) for end in ends), strict=True):
            backlog = self._backlogs[shard]
            while backlog.position < end:
                entries = self._store.entries_after(keys.journal(shard), backlog.position)
                for position, entry in entries:
                    backlog.add(position, unpack_entry(entry))
                if not entries:  # another worker has folded them
                    backlog.position = end

    def step(self, shards: Sequence[int], work: int = LONG_STEP) -> bool:
        """Refresh the rows that are most due. True if none is left waiting."""
        self.follow(shards)
        for shard, backlog in self._backlogs.items():
            if backlog:
                self._fold(shard, backlog.due(work // len(shards)))
            if (folded_to := backlog.folded_to) > self._trimmed_to[shard]:
                self._store.commit(Write(trims={keys.journal(shard): folded_to}, frees_memory=True))
                self._trimmed_to[shard] = folded_to
        return not any(self._backlogs.values())

    def finish(self) -> None:
        while not self.step(range(self.shards)):
            pass

    def refresh(self, shard: int, videos: Sequence[int]) -> None:
        """These videos of one shard, whether or not they are due."""
        self.follow([*self._backlogs.keys() | {shard}])
        self._fold(shard, np.array(videos, np.int32) // self.shards)

    def _fold(self, shard: int, rows: np.ndarray) -> None:
        backlog = self._backlogs[shard]
        videos = rows * self.shards + shard
        turn_key = keys.refresh_turn(shard)
        row_keys = list(map(keys.row, videos.tolist()))
        feed_end, turn, *values = self._store.get([keys.FEED_END, turn_key, *row_keys])
        self.mirror.follow(feed_end)
        stored, positions = unpack_rows(rows, values)
        joined = Chunks(videos, *backlog.joined(stored, positions))
        folded, tops = refresh_rows(joined, self.mirror.viewers, self._row_cap, self.mirror.counter)

        write = Write(expected={turn_key: stamp_of(turn)}, frees_memory=True)
        write.values = dict.fromkeys((turn_key, keys.TOPS_STAMP), new_stamp())
        write.values.update(
            zip(row_keys, pack_rows(folded, np.maximum(positions, backlog.position)), strict=True)
        )
        write.values.update(zip(map(keys.top, videos.tolist()), tops.pieces(), strict=True))
        if self._store.commit(write):  # else another worker was first, and these rows come up again
            backlog.settle(rows, np.diff(folded.ends, prepend=0))
