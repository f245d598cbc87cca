"""Everything that a site has sent, as it stands now."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import msgspec
import polars as pl

from watchnext.archive.archive import Archive, Manifest, Rewritten
from watchnext.archive.erasing import endings_in, without_ended
from watchnext.archive.rows import EMPTY, EVENT_SCHEMA, is_kind, to_rows
from watchnext.errors import Unavailable, WatchnextError
from watchnext.log.base import Batch, Log, Trimmed
from watchnext.packed import PackedDicts

READ_BYTES = 4_000_000
READINGS = 5


def _in_time_order(events: pl.DataFrame) -> pl.DataFrame:
    """A column at a time, since sorting the frame whole takes three times its memory."""
    order = events.select(pl.arg_sort_by("time_ms", maintain_order=True)).to_series()
    return pl.DataFrame([events.drop_in_place(name).gather(order) for name in events.columns])


@dataclass
class History:
    events: pl.DataFrame  # in time order, equal times as they arrived
    videos: PackedDicts[str] = field(default_factory=PackedDicts)  # a deleted video's is empty
    profiles: PackedDicts[str] = field(default_factory=PackedDicts)

    @classmethod
    def of(cls, frames: Iterable[pl.DataFrame]) -> "History":
        history = cls(EMPTY.select(*EVENT_SCHEMA))
        for rows in frames:
            history.events.vstack(rows.filter(is_kind("events")).select(*EVENT_SCHEMA), in_place=True)
            changes = rows.filter(is_kind("videos", "deleted_videos", "profiles"))
            for kind, video_id, body in changes.select("kind", "video_id", "body").iter_rows():
                history.change(kind, msgspec.json.decode(body) if body else {"video_id": video_id})
        history.events = _in_time_order(history.events)
        return history

    def change(self, kind: str, patch: dict[str, Any]) -> None:
        known = self.profiles if kind == "profiles" else self.videos
        key = patch["user_id" if kind == "profiles" else "video_id"]
        merged = {} if kind == "deleted_videos" else known.get(key, {}) | patch
        known[key] = {name: value for name, value in merged.items() if value is not None}


async def read_rows(
    log: Log, partition: int, start: int, end: int, max_bytes: int
) -> tuple[pl.DataFrame, int]:
    """The log's rows from `start` toward `end`, and the offset that they reach. Raises `Trimmed`."""
    whole, size = Batch({partition: start}, {partition: start}, []), 0
    async with asyncio.timeout(60):
        while whole.ends[partition] < end and size < max_bytes:
            batch = await log.read(whole.ends, READ_BYTES)
            whole.ends = batch.ends
            whole.entries += batch.entries
            size += sum(len(entry.value) for entry in batch.entries)
    return await asyncio.to_thread(to_rows, whole), whole.ends[partition]


def read_archived(archive: Archive) -> History:
    for _ in range(READINGS):
        try:
            return History.of(archive.frames(archive.manifest()))
        except Rewritten:
            continue
    raise Unavailable("The archive kept changing while it was read.")


def _joined(archive: Archive, manifest: Manifest, tail: pl.DataFrame) -> History:
    fresh = endings_in(tail)
    archived = (without_ended(rows, fresh) for rows in archive.frames(manifest))
    return History.of(chain(archived, [without_ended(tail, pl.concat([archive.erasures(manifest), fresh]))]))


async def read_history(archive: Archive, log: Log) -> History:
    """The archive together with what the log has beyond it, so that an erasure counts at once."""
    for _ in range(READINGS):
        manifest, tails = await asyncio.to_thread(archive.manifest), [EMPTY]
        try:
            for partition, end in (await log.ends()).items():
                start = manifest.end(partition)
                while start < end:
                    rows, start = await read_rows(log, partition, start, end, READ_BYTES)
                    tails.append(rows)
            return await asyncio.to_thread(_joined, archive, manifest, pl.concat(tails))
        except (Rewritten, Trimmed):
            continue
    raise WatchnextError(
        "The log's start lies beyond the archive. Give this process the trainer's WATCHNEXT_DATA or WATCHNEXT_S3."
    )
