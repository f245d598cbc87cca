"""The logs that benchmarks run on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from watchnext.fields import now_ms
from watchnext.files import Kind, ReadOptions, read_files
from watchnext.simulator import Site

MOVIELENS = "ml-100k"
SIMULATED = {"100k": (100_000, 5_000), "1m": (1_000_000, 50_000), "10m": (10_000_000, 500_000)}
TENTHS = {"1m": "100k", "10m": "1m"}


@dataclass
class SiteLog:
    name: str
    videos: pl.DataFrame
    events: pl.DataFrame

    def describe(self) -> str:
        name = f"{self.name}, simulated" if self.name in SIMULATED else self.name
        return f"{name}: {len(self.events):,} events and {len(self.videos):,} videos"


def simulated(size: str) -> SiteLog:
    events, videos = SIMULATED[size]
    site = Site(videos=videos, viewers=events // 40, now_ms=now_ms())
    return SiteLog(size, site.videos(), site.history(events))


def movielens(folder: Path) -> SiteLog:
    def read(kind: Kind, name: str) -> pl.DataFrame:
        with read_files(kind, [folder / name], ReadOptions()) as checked:
            return pl.read_ndjson(b"".join(checked.lines()), infer_schema_length=None)

    return SiteLog(MOVIELENS, read("videos", "u.item"), read("events", "u.data"))


def bodies(rows: pl.DataFrame, size: int) -> Iterator[bytes]:
    return (part.write_ndjson().encode() for part in rows.iter_slices(size))
