"""What the processor and the funnel need of a store. Redis serves; a dict stands in for replays."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from watchnext.errors import Unavailable
from watchnext.live.rows import Chunks

STAMP_BYTES = 8
NO_CHUNKS = Chunks(np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0, np.uint8))


class Replaced(Unavailable):
    """Redis restarted, was wiped or is being rebuilt, so all that was read from it is void."""


def new_stamp() -> bytes:
    """Begins a guarded value. Random, because a counter could repeat after Redis rewinds."""
    return os.urandom(STAMP_BYTES)


def stamp_of(value: bytes | None) -> bytes:
    return (value or b"")[:STAMP_BYTES]


def pack_offset(offset: int) -> bytes:
    return offset.to_bytes(STAMP_BYTES, "little") if offset else b""


def unpack_offset(value: bytes | None) -> int:
    return int.from_bytes(value or b"", "little")


@dataclass
class Write:
    """Applied whole or not at all."""

    expected: dict[bytes, bytes] = field(default_factory=dict)  # key -> its stamp, empty if it is absent
    values: dict[bytes, bytes] = field(default_factory=dict)  # empty deletes
    settled: dict[bytes, int] = field(default_factory=dict)  # pending key -> the offset applied up to
    appends: Chunks = NO_CHUNKS
    shards: int = 1
    news: bytes = b""  # for the feed
    trim_feed_to: int = 0


@dataclass
class Refresh:
    """Replaces the part of each row that was read, and keeps what was appended since."""

    shard: int
    turn: bytes
    read_ends: np.ndarray
    rows: Chunks
    tops: Chunks


class Store(Protocol):
    """Every call may raise `Unavailable`, after which a write may or may not have happened."""

    epoch: bytes  # changes whenever video numbers and feed positions lose their meaning

    def get(self, keys: Sequence[bytes]) -> list[bytes | None]: ...

    def commit(self, write: Write) -> bool: ...

    def commit_refresh(self, refresh: Refresh) -> bool: ...

    def keep_for(self, key: bytes, value: bytes, seconds: int) -> None: ...

    def dirtiest(self, shard: int, count: int) -> list[int]: ...

    def feed_after(self, position: int) -> list[tuple[int, bytes]]:
        """Some of the entries that follow, with their positions."""
        ...
