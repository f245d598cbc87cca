"""What both logs offer."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from watchnext.errors import BadInput
from watchnext.log.records import Entry, Placed, unpack

Offsets = dict[int, int]  # partition -> the next offset to read


class Bounds(NamedTuple):
    starts: Offsets
    ends: Offsets


@dataclass
class Batch:
    """Everything that the log holds from `starts` up to `ends`."""

    starts: Offsets
    ends: Offsets
    entries: list[Entry]

    def unpack(self) -> tuple[list[Placed], list[tuple[Entry, str]]]:
        """The records that can be read, and the rest with the reason."""
        placed, unreadable = [], []
        for entry in self.entries:
            try:
                placed.append(Placed(entry.partition, entry.offset, unpack(entry)))
            except BadInput as error:
                unreadable.append((entry, str(error)))
        return placed, unreadable


class Trimmed(Exception):
    """The wanted offset lies before the log's start, so only the archive has it."""


class Log(Protocol):
    """Every call raises `Unavailable` within seconds when the log cannot be reached."""

    partitions: int
    identity: str  # tells this log's offsets from another's

    async def start(self) -> None: ...

    async def stop(self) -> None: ...

    def partition_of(self, user_id: str) -> int: ...

    async def append(self, values: list[tuple[int, bytes]]) -> list[int]:
        """Store (partition, bytes) in order, and return their offsets once they are durable."""
        ...

    async def bounds(self) -> Bounds: ...

    async def ends(self) -> Offsets: ...

    async def read(self, starts: Offsets, max_bytes: int) -> Batch:
        """Some of what follows `starts`, perhaps nothing. Raises `Trimmed`."""
        ...

    async def trim(self, archived: Offsets) -> None:
        """Let go of records before these offsets."""
        ...

    async def bury(self, entry: Entry, reason: str) -> None:
        """Keep a record that cannot be read among the dead letters."""
        ...
