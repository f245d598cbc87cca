"""Taking erased viewers out of archived rows."""

import msgspec
import polars as pl

from watchnext.archive.rows import is_kind
from watchnext.profiles import digest

Erased = dict[str, int]  # digest -> the time of their latest erasure


def erasures_in(rows: pl.DataFrame) -> Erased:
    return dict(rows.filter(is_kind("erasures")).group_by("viewer").agg(pl.max("time_ms")).iter_rows())


def without_erased(rows: pl.DataFrame, erased: Erased) -> pl.DataFrame:
    """Drop what came up to each erasure, mentions in other viewers' `follows` included."""
    if not erased:
        return rows
    erased_ms = pl.col("viewer").replace_strict(erased, default=-1, return_dtype=pl.Int64)
    rows = rows.filter(~(is_kind("events", "profiles") & (pl.col("time_ms") <= erased_ms)))
    following = rows.with_row_index().filter(
        is_kind("profiles"), pl.col("body").str.contains('"follows":[', literal=True)
    )
    mended = {}
    for index, time_ms, body in following.select("index", "time_ms", "body").iter_rows():
        profile = msgspec.json.decode(body)
        follows = [
            user_id for user_id in profile.get("follows") or () if erased.get(digest(user_id), -1) < time_ms
        ]
        if len(follows) < len(profile.get("follows") or ()):
            mended[index] = msgspec.json.encode(profile | {"follows": follows}).decode()
    return (
        rows.with_columns(rows["body"].clone().scatter(list(mended), list(mended.values())))
        if mended
        else rows
    )
