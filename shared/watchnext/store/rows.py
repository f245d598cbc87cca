"""Stored rows, and the entries of a shard's journal, which hold the chunks that a batch adds to them.

A row begins with the position in the journal that it is folded up to, so no chunk is added twice.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import msgspec
import numpy as np

from watchnext.live.rows import Chunks
from watchnext.store import keys

POSITION_BYTES = 8
_ENTRY = msgspec.msgpack.Decoder(tuple[memoryview, memoryview, memoryview])


def journal_entries(chunks: Chunks, shards: int) -> dict[bytes, bytes]:
    """From chunks in order of shard. A shard numbers its rows `video // shards`."""
    rows, of_shard = np.divmod(chunks.videos, shards)
    firsts = np.searchsorted(of_shard, np.arange(shards + 1)).tolist()
    entries = {}
    for shard, (first, last) in enumerate(pairwise(firsts)):
        if first < last:
            start, ends = chunks.ends[first - 1] if first else 0, chunks.ends[first:last]
            parts = rows[first:last], (ends - start).astype(np.int32), chunks.data[start : ends[-1]]
            entries[keys.journal(shard)] = msgspec.msgpack.encode([part.data for part in parts])
    return entries


def unpack_entry(entry: bytes) -> Chunks:
    rows, ends, data = _ENTRY.decode(entry)
    return Chunks(
        np.frombuffer(rows, np.int32).copy(),
        np.frombuffer(ends, np.int32).copy(),
        np.frombuffer(data, np.uint8),
    )


def pack_rows(rows: Chunks, positions: np.ndarray) -> list[bytes]:
    return [
        position.to_bytes(POSITION_BYTES) + row
        for position, row in zip(positions.tolist(), rows.pieces(), strict=True)
    ]


def unpack_rows(rows: np.ndarray, values: Sequence[bytes | None]) -> tuple[Chunks, np.ndarray]:
    """The rows, and the position of each."""
    stored = [value or bytes(POSITION_BYTES) for value in values]
    positions = np.frombuffer(b"".join([row[:POSITION_BYTES] for row in stored]), ">i8").astype(np.int64)
    bodies = [row[POSITION_BYTES:] for row in stored]
    ends = np.fromiter(accumulate(map(len, bodies)), np.int64)
    return Chunks(rows, ends, np.frombuffer(b"".join(bodies), np.uint8)), positions
