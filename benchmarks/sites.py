"""The logs that benchmarks run on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from watchnext.fields import now_ms
from watchnext.files import ReadOptions, read_files
from watchnext.simulator import Site

SIMULATED = {"100k": (100_000, 5_000), "1m": (1_000_000, 50_000), "10m": (10_000_000, 500_000)}


@dataclass
class SiteLog:
    name: str
    videos: pl.DataFrame
    events: pl.DataFrame


def simulated(size: str) -> SiteLog:
    events, videos = SIMULATED[size]
    site = Site(videos=videos, viewers=events // 40, now_ms=now_ms())
    return SiteLog(f"simulated, {events:,} events and {videos:,} videos", site.videos(), site.history(events))


def movielens(folder: Path) -> SiteLog:
    def read(kind, name: str) -> pl.DataFrame:
        with read_files(kind, [folder / name], ReadOptions()) as checked:
            return pl.read_ndjson(b"".join(checked.lines()), infer_schema_length=None)

    return SiteLog("ml-100k", read("videos", "u.item"), read("events", "u.data"))


def bodies(rows: pl.DataFrame, size: int) -> Iterator[bytes]:
    return (part.write_ndjson().encode() for part in rows.iter_slices(size))
