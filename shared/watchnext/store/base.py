"""What the processor and the funnel need of a store. Redis serves; a dict stands in for replays."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from watchnext.errors import Unavailable

STAMP_BYTES = 8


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
    entries: dict[bytes, bytes] = field(default_factory=dict)  # stream -> its next entry
    trims: dict[bytes, int] = field(default_factory=dict)  # stream -> the position to drop it up to
    frees_memory: bool = False  # so a full Redis takes it


class Store(Protocol):
    """Every call may raise `Unavailable`, after which a write may or may not have happened."""

    epoch: bytes  # changes whenever video numbers and feed positions lose their meaning

    def get(self, keys: Sequence[bytes]) -> list[bytes | None]: ...

    def commit(self, write: Write) -> bool: ...

    def keep_for(self, key: bytes, value: bytes, seconds: int) -> None: ...

    def entries_after(self, stream: bytes, position: int) -> list[tuple[int, bytes]]:
        """Some of the entries that follow, with their positions."""
        ...
