"""Records as rows of a table, and back."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

import msgspec
import polars as pl

from watchnext.events import Event
from watchnext.log.base import Batch
from watchnext.log.records import Erasure, Placed, Record
from watchnext.profiles import digest

EVENT_SCHEMA: dict[str, type[pl.DataType]] = {
    "user_id": pl.String,
    "video_id": pl.String,
    "time_ms": pl.Int64,
    "type": pl.String,
    "rating": pl.Float64,
    "watch_seconds": pl.Float64,
    "watch_fraction": pl.Float64,
    "position_seconds": pl.Float64,
    "playlist_id": pl.String,
    "query": pl.String,
    "from_browser": pl.Boolean,
}
# `kind` names one of `Record`'s lists. `viewer` is a digest, and `body` a video or a profile as JSON.
SCHEMA: dict[str, type[pl.DataType]] = {
    "partition": pl.Int32,
    "offset": pl.Int64,
    "kind": pl.String,
    "viewer": pl.String,
    **EVENT_SCHEMA,
    "body": pl.String,
}
ENDINGS = ("erasures", "expiries")
EMPTY = pl.DataFrame(schema=SCHEMA)


def is_kind(*kinds: str) -> pl.Expr:
    return pl.col("kind").is_in(kinds)


def events_frame(events: Sequence[Event]) -> pl.DataFrame:
    return pl.DataFrame({name: list(map(attrgetter(name), events)) for name in EVENT_SCHEMA}, EVENT_SCHEMA)


def frame_events(frame: pl.DataFrame) -> list[Event]:
    return list(map(Event, *(frame[name].to_list() for name in EVENT_SCHEMA)))


def _other_rows(offset: int, record: Record) -> Iterator[dict[str, object]]:
    for profile in record.profiles:
        body, user_id = msgspec.json.encode(profile).decode(), profile["user_id"]
        yield {
            "offset": offset,
            "kind": "profiles",
            "user_id": user_id,
            "time_ms": record.time_ms,
            "body": body,
        }
    for kind in ENDINGS:
        for ending in getattr(record, kind):
            yield {"offset": offset, "kind": kind, "viewer": ending.viewer, "time_ms": ending.time_ms}
    for video in record.videos:
        body = msgspec.json.encode(video).decode()
        yield {"offset": offset, "kind": "videos", "video_id": video["video_id"], "body": body}
    for video_id in record.deleted_videos:
        yield {"offset": offset, "kind": "deleted_videos", "video_id": video_id}


def to_rows(batch: Batch) -> pl.DataFrame:
    """One partition's batch. Records that cannot be read are left to the dead letters."""
    placed, (partition,) = batch.unpack()[0], batch.starts
    offsets = pl.Series([offset for _, offset, record in placed for _ in record.events], dtype=pl.Int64)
    events = events_frame([event for *_, record in placed for event in record.events])
    others = [row for _, offset, record in placed for row in _other_rows(offset, record)]
    parts = [pl.DataFrame(others, SCHEMA), events.with_columns(offset=offsets, kind=pl.lit("events"))]
    rows = pl.concat(parts, how="diagonal").sort("offset", maintain_order=True)
    digests = {user_id: digest(user_id) for user_id in rows["user_id"].drop_nulls().unique()}
    viewer = pl.col("user_id").replace_strict(digests, default=None, return_dtype=pl.String)
    return rows.with_columns(viewer=pl.coalesce("viewer", viewer), partition=pl.lit(partition, pl.Int32))


def to_records(rows: pl.DataFrame, partition: int) -> list[Placed]:
    placed = []
    marks = rows.select("offset", "kind", "viewer", "body").iter_rows()
    pairs = zip(marks, frame_events(rows), strict=True)
    for offset, group in groupby(pairs, lambda pair: pair[0][0]):
        record = Record(1)
        for (_, kind, viewer, body), event in group:
            if kind == "events":
                record.events.append(event)
            elif kind in ENDINGS:
                getattr(record, kind).append(Erasure(viewer, event.time_ms))
            else:
                record.time_ms = event.time_ms or record.time_ms
                getattr(record, kind).append(msgspec.json.decode(body) if body else event.video_id)
        placed.append(Placed(partition, offset, record))
    return placed
