"""The chunks that wait to be folded into rows, found by row and by age."""

from collections import deque

import numpy as np

from watchnext.live.growing import with_room
from watchnext.live.jit import int64, kernel, leaf
from watchnext.live.rows import Chunks
from watchnext.live.tables import NONE

URGENT_SHARE = 0.1  # a row that has changed by this much goes ahead of older changes
MOST_URGENT = 100_000
ROW_WORK = 1000  # fetching and storing any row costs about as much as folding this many bytes

# A chunk, and the one before it that waits for the same row.
LINK = np.dtype([("row", "<i4"), ("earlier", "<i4"), ("start", "<u4"), ("size", "<i4"), ("position", "<i8")])
# Columns by row: its first and last waiting link, their bytes, and its own bytes if they are known.
OLDEST, NEWEST, WAITING, STORED = range(4)


@kernel
def _link(
    rows: np.ndarray,
    ends: np.ndarray,
    position: int,
    links: np.ndarray,
    first: int,
    used: int,
    by_row: np.ndarray,
) -> np.ndarray:
    """Returns the rows that have just become urgent."""
    urgent, count = np.empty(len(rows), np.int32), 0
    for at, row in enumerate(rows):
        link, start, own = links[first + at], ends[at - 1] if at else 0, by_row[row]
        link["row"], link["earlier"], link["position"] = row, own[NEWEST], position
        link["start"], link["size"] = used + start, ends[at] - start
        if own[NEWEST] == NONE:
            own[OLDEST], own[WAITING] = first + at, 0
        urgent[count], bar = row, max(own[STORED] * URGENT_SHARE, 1)
        count += own[WAITING] < bar <= own[WAITING] + link["size"]
        own[NEWEST], own[WAITING] = first + at, own[WAITING] + link["size"]
    return urgent[:count]


@leaf
def _work(by_row: np.ndarray, row: int) -> int:
    """What folding it takes, in bytes. 0 if nothing waits for it."""
    return (ROW_WORK + max(by_row[row, STORED], 0) + by_row[row, WAITING]) * (by_row[row, NEWEST] != NONE)


@kernel
def _oldest(links: np.ndarray, first: int, by_row: np.ndarray, work: int) -> np.ndarray:
    """From `first` on, the links that are their rows' oldest, until those rows make this much work."""
    found, size = np.empty(work // ROW_WORK + 1, np.int64), 0
    for at in range(first, len(links)):
        if work <= 0:
            break
        if by_row[links[at]["row"], OLDEST] == at:
            found[size], size, work = at, size + 1, work - _work(by_row, int64(links[at]["row"]))
    return found[:size]


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> int:
    for at in range(len(source)):
        target[at] = source[at]
    return len(source)


@kernel
def _join(
    stored: Chunks, folded_to: np.ndarray, links: np.ndarray, data: np.ndarray, by_row: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    rows, stored_ends, stored_data = stored
    size = len(stored_data)
    for row in rows:
        size += by_row[row, WAITING] * (by_row[row, NEWEST] != NONE)
    ends, joined, end = np.empty(len(rows), np.int64), np.empty(size, np.uint8), 0
    for place, row in enumerate(rows):
        end += _copy(stored_data[stored_ends[place - 1] if place else 0 : stored_ends[place]], joined[end:])
        at = by_row[row, NEWEST]
        while at != NONE and links[at]["position"] > folded_to[place]:
            start = links[at]["start"]
            for byte in range(start, start + links[at]["size"]):
                joined[end] = data[byte]
                end += 1
            at = links[at]["earlier"]
        ends[place] = end
    return ends, joined[:end]


def _with_spare(array: np.ndarray, used: int, more: int) -> np.ndarray:
    if (used + more) * 5 // 4 <= len(array):
        return array
    longer = np.empty(2 * (used + more), array.dtype)
    _copy(array[:used], longer)
    return longer


class Backlog:
    def __init__(self) -> None:
        self.position = 0  # of the latest batch of chunks
        self._links, self._data = np.empty(0, LINK), np.empty(0, np.uint8)
        self._first = self._link_count = self._data_size = 0  # links before the first are all folded
        self._by_row = np.empty((0, 4), np.int32)
        self._urgent: deque[int] = deque(maxlen=MOST_URGENT)

    def __bool__(self) -> bool:
        return self._first < self._link_count

    @property
    def size(self) -> int:
        """In bytes."""
        start = self._links[self._first]["start"] if self else self._data_size
        return int(self._data_size - start) + (self._link_count - self._first) * LINK.itemsize

    @property
    def folded_to(self) -> int:
        """No chunk from this position or before it is waiting."""
        return int(self._links[self._first]["position"]) - 1 if self else self.position

    def add(self, position: int, chunks: Chunks) -> None:
        rows, ends, data = chunks
        if self._link_count + len(rows) > len(self._links) or self._data_size + len(data) > len(self._data):
            self._drop_folded()
            self._links = _with_spare(self._links, self._link_count, len(rows))
            self._data = _with_spare(self._data, self._data_size, len(data))
        first, used = self._link_count, self._data_size
        self.position, self._link_count, self._data_size = position, first + len(rows), used + len(data)
        self._make_room(rows)
        self._data[used : self._data_size] = data
        urgent = _link(rows, ends, position, self._links, first, used, self._by_row)
        # The shortest is taken first. After a restart no size is known, and then the newest video is.
        self._urgent += urgent[np.argsort(-self._by_row[urgent, STORED], kind="stable")].tolist()

    def _make_room(self, rows: np.ndarray) -> None:
        self._by_row = with_room(self._by_row, int(rows.max(initial=0)) + 1, fill=NONE)

    def due(self, work: int) -> np.ndarray:
        """The rows to fold next: those that lately became urgent, and some that have waited longest."""
        urgent, left = [], work
        while self._urgent and left > work // 4:
            if own := _work(self._by_row, row := self._urgent.pop()):
                urgent.append(row)
                left -= own
        oldest = self._links["row"][self._oldest(max(left, 1))]
        return np.union1d(np.array(urgent, np.int32), oldest)

    def _oldest(self, work: int) -> np.ndarray:
        return _oldest(self._links[: self._link_count], self._first, self._by_row, work)

    def joined(self, stored: Chunks, folded_to: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ends and bytes of these rows, each with its chunks from later positions than its own."""
        self._make_room(stored.videos)
        return _join(stored, folded_to, self._links, self._data, self._by_row)

    def settle(self, rows: np.ndarray, sizes: np.ndarray) -> None:
        """These rows are stored with all their chunks, and now have these sizes."""
        self._by_row[rows, OLDEST] = self._by_row[rows, NEWEST] = NONE
        self._by_row[rows, STORED] = sizes
        self._first = int(self._oldest(1).min(initial=self._link_count))
        if not self:
            self._urgent.clear()
            self._links, self._data = np.empty(0, LINK), np.empty(0, np.uint8)
            self._first = self._link_count = self._data_size = 0

    def _drop_folded(self) -> None:
        if first := self._first:
            start, links = int(self._links[first]["start"]), self._links[: self._link_count - first]
            _copy(self._links[first : self._link_count], links)
            self._data_size = _copy(self._data[start : self._data_size], self._data)
            self._first, self._link_count = 0, len(links)
            links["start"] -= start
            for places in (links["earlier"], self._by_row[:, OLDEST], self._by_row[:, NEWEST]):
                np.maximum(places - first, NONE, out=places)
