"""Taking viewers out of archived rows. An ending is an erasure, or the expiry of an idle viewer."""

import msgspec
import polars as pl

from watchnext.archive.rows import EMPTY, ENDINGS, is_kind
from watchnext.profiles import digest

PLACE = ("viewer", "kind", "partition", "offset", "time_ms")
NO_ENDINGS = EMPTY.select(PLACE)
OWN = is_kind("events", "profiles", "erasures")

# Of a viewer's row joined with one of their endings.
ELSEWHERE = pl.col("partition") != pl.col("partition_end")
BEFORE = ~ELSEWHERE & (pl.col("offset") < pl.col("offset_end"))
OLDER = pl.col("time_ms") <= pl.col("time_ms_end")
ENDED = (
    pl.when(pl.col("kind_end") == "expiries")
    .then(OLDER & (BEFORE | ELSEWHERE))
    .otherwise(~is_kind("erasures") & (BEFORE | OLDER & is_kind("events")))
)


def _beside(rows: pl.DataFrame, endings: pl.DataFrame) -> pl.DataFrame:
    return rows.select(PLACE).with_row_index().filter(OWN).join(endings, on="viewer", suffix="_end")


def endings_in(rows: pl.DataFrame) -> pl.DataFrame:
    """Without the expiries of viewers who came back just in time."""
    endings = rows.select(PLACE).filter(is_kind(*ENDINGS))
    void = _beside(rows, endings.filter(is_kind("expiries"))).filter(BEFORE & ~OLDER)
    return endings.join(void.select("viewer", offset="offset_end"), on=["viewer", "offset"], how="anti")


def without_ended(rows: pl.DataFrame, endings: pl.DataFrame) -> pl.DataFrame:
    if endings.is_empty():
        return rows
    ended = _beside(rows, endings).filter(ENDED)["index"]
    rows = rows.with_row_index().filter(~pl.col("index").is_in(ended.implode())).drop("index")
    return _without_mentions(rows, endings.filter(is_kind("erasures")))


def _without_mentions(rows: pl.DataFrame, erasures: pl.DataFrame) -> pl.DataFrame:
    """Other viewers' `follows` hold ids too."""
    following = rows.with_row_index().filter(
        is_kind("profiles"), pl.col("body").str.contains('"follows":[', literal=True)
    )
    if following.is_empty() or erasures.is_empty():
        return rows
    erased_ms = dict(erasures.group_by("viewer").agg(pl.max("time_ms")).iter_rows())
    mended = {}
    for index, time_ms, body in following.select("index", "time_ms", "body").iter_rows():
        profile = msgspec.json.decode(body)
        follows = profile.get("follows") or ()
        kept = [user_id for user_id in follows if erased_ms.get(digest(user_id), -1) < time_ms]
        if len(kept) < len(follows):
            mended[index] = msgspec.json.encode(profile | {"follows": kept}).decode()
    if not mended:
        return rows
    return rows.with_columns(rows["body"].clone().scatter(list(mended), list(mended.values())))


def last_seen(rows: pl.DataFrame) -> pl.DataFrame:
    """Each viewer's newest row."""
    newest = pl.all().get(pl.col("time_ms").arg_max())
    return rows.select(PLACE).filter(OWN).group_by("viewer").agg(newest)
