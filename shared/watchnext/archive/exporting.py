"""Stored data as files that `watchnext import` reads back."""

import io

import msgspec
import polars as pl

from watchnext.archive.history import History
from watchnext.files import Kind

FILE_NAMES: dict[Kind, str] = {"events": "events.parquet", "videos": "videos.ndjson", "users": "users.ndjson"}


def export(history: History, kind: Kind) -> bytes:
    if kind == "events":
        timestamp = pl.col("time_ms").cast(pl.Datetime("ms", "UTC"))
        events = history.events.unique(keep="last", maintain_order=True).with_columns(timestamp)
        content = io.BytesIO()
        events.rename({"time_ms": "timestamp"}).write_parquet(content)
        return content.getvalue()
    if kind == "users":
        return msgspec.json.Encoder().encode_lines(history.profiles.values())
    # A deleted video is written as hidden, or its events would bring it back.
    videos = (video or {"video_id": video_id, "hidden": True} for video_id, video in history.videos.items())
    return msgspec.json.Encoder().encode_lines(videos)
