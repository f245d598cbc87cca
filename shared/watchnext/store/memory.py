"""A store in dicts, for replaying history."""

from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import takewhile

from watchnext.store import keys
from watchnext.store.base import Write, new_stamp, stamp_of


class MemoryStore:
    def __init__(self) -> None:
        self.epoch = new_stamp()
        self._values: dict[bytes, bytes] = {}
        self._streams: defaultdict[bytes, deque[tuple[int, bytes]]] = defaultdict(deque)

    def get(self, wanted: Sequence[bytes]) -> list[bytes | None]:
        return list(map(self._values.get, wanted))

    def commit(self, write: Write) -> bool:
        if any(stamp_of(self._values.get(key)) != stamp for key, stamp in write.expected.items()):
            return False
        for key, value in write.values.items():
            if value:
                self._values[key] = value
            else:
                self._values.pop(key, None)
        for stream, entry in write.entries.items():
            position = int(self._values.get(keys.end_of(stream), 0)) + 1
            self._values[keys.end_of(stream)] = b"%d" % position
            self._streams[stream].append((position, entry))
        for stream, position in write.trims.items():
            entries = self._streams[stream]
            while entries and entries[0][0] <= position:
                entries.popleft()
        return True

    def keep_for(self, key: bytes, value: bytes, seconds: int) -> None:
        self._values[key] = value

    def entries_after(self, stream: bytes, position: int) -> list[tuple[int, bytes]]:
        return list(takewhile(lambda entry: entry[0] > position, reversed(self._streams[stream])))[::-1]
