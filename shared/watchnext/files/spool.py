"""Lines held in order of a key, in memory while they are few and in temporary files beyond."""

import heapq
import tempfile
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import IO

RUN_BYTES = 32 << 20
KEY_DIGITS = 15  # enough for milliseconds up to the year 9999

_key = itemgetter(slice(KEY_DIGITS))
_line = itemgetter(slice(KEY_DIGITS, None))


class Spool:
    """A stable merge sort. Its files have no name, so they vanish however the process ends."""

    def __init__(self) -> None:
        self._runs: list[IO[bytes]] = []
        self._held: list[bytes] = []
        self._held_bytes = 0
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def add(self, keyed_lines: Iterable[tuple[int, bytes]]) -> None:
        records = [b"%015d%b" % pair for pair in keyed_lines]
        self._held += records
        self._held_bytes += sum(map(len, records))
        self._count += len(records)
        if self._held_bytes >= RUN_BYTES:
            self._held.sort(key=_key)
            run = tempfile.TemporaryFile()  # noqa: SIM115
            self._runs.append(run)
            run.writelines(self._held)
            run.flush()
            self._held, self._held_bytes = [], 0

    def __iter__(self) -> Iterator[bytes]:
        """One pass at a time."""
        self._held.sort(key=_key)
        for run in self._runs:
            run.seek(0)
        return map(_line, heapq.merge(*self._runs, self._held, key=_key))

    def close(self) -> None:
        for run in self._runs:
            run.close()
        self._held = []
