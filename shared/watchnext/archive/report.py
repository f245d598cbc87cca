"""Whether the lists help: what came of them, from the events that carry a `playlist_id`."""

from math import sqrt
from statistics import NormalDist
from typing import Any

import polars as pl

from watchnext.archive.history import History
from watchnext.events import FINISHED
from watchnext.playlist_ids import NO_MODEL, PATTERN, experiment_mark
from watchnext.settings import Settings

CONFIDENCE = 0.95
FOREIGN_LIST = "other"  # for ids that this system did not mint
TOTALS = ("impressions", "taken", "plays", "bounces", "timed", "watch_seconds", "measured", "finished")
RATES = {
    "play_through_rate": ("finished", "measured"),
    "bounce_rate": ("bounces", "plays"),
    "take_rate": ("taken", "impressions"),
    "watch_seconds_per_play": ("watch_seconds", "timed"),
    "watch_seconds_per_viewer": ("watch_seconds", "viewers"),
    "plays_per_viewer": ("plays", "viewers"),
}


def report(history: History, settings: Settings, since_ms: int, until_ms: int) -> dict[str, Any]:
    outcomes = _outcomes(history, settings, since_ms, until_ms)
    names = ("list", "model", "method")
    groups = outcomes.sort(names).group_by(names, maintain_order=True)
    return {
        "total": _figures(_by_viewer(outcomes)),
        "lists": [dict(zip(names, key, strict=True)) | _figures(_by_viewer(rows)) for key, rows in groups],
        "experiment": _experiment(outcomes, settings.experiment) if settings.experiment else None,
    }


def _outcomes(history: History, settings: Settings, since_ms: int, until_ms: int) -> pl.DataFrame:
    """A row for each viewer, list and video, so that heartbeats and repeats make one play."""
    kind, seconds, fraction = pl.col("type"), pl.col("watch_seconds"), pl.col("watch_fraction")
    enough = (seconds >= settings.view_seconds) | (fraction >= settings.view_fraction)
    watched = (kind == "watch") & (enough | (seconds.is_null() & fraction.is_null()))
    viewed = watched | (kind == "like") | (kind.is_in(["watch", "rate"]) & pl.col("rating").is_not_null())
    rows = (
        history.events.drop_nulls(["playlist_id", "video_id"])
        .filter(pl.col("time_ms").is_between(since_ms, until_ms, closed="left"))
        .group_by("user_id", "playlist_id", "video_id")
        .agg(
            seconds.max(),
            fraction.max(),
            impressions=(kind == "impression").any(),
            plays=((kind == "watch") | viewed).any(),
            viewed=viewed.any(),
        )
    )
    durations = {name: video.get("duration_seconds") or None for name, video in history.videos.items()}
    duration = pl.col("video_id").replace_strict(durations, default=None, return_dtype=pl.Float64)
    played = pl.col("plays")
    spent = pl.when(played).then(pl.max_horizontal(seconds, fraction * duration))
    progress = pl.when(played).then(pl.max_horizontal(fraction, seconds / duration))
    rows = rows.filter(played | pl.col("impressions")).with_columns(
        pl.col("playlist_id").str.extract_groups(PATTERN).struct.unnest(),
        taken=played & pl.col("impressions"),
        bounces=played & ~pl.col("viewed"),
        timed=spent.is_not_null(),
        watch_seconds=spent,
        measured=progress.is_not_null(),
        finished=progress >= FINISHED,
    )
    return rows.with_columns(pl.col("list").fill_null(FOREIGN_LIST), pl.col("model").replace(NO_MODEL, None))


def _by_viewer(outcomes: pl.DataFrame) -> pl.DataFrame:
    return outcomes.group_by("user_id").agg(pl.col(TOTALS).sum(), viewers=1).drop("user_id")


def _figures(viewers: pl.DataFrame) -> dict[str, Any]:
    totals = viewers.sum().row(0, named=True)
    counts = {name: totals[name] for name in ("viewers", "impressions", "plays", "watch_seconds")}
    return counts | {
        name: totals[part] / totals[whole] if totals[whole] else None for name, (part, whole) in RATES.items()
    }


def _experiment(outcomes: pl.DataFrame, methods: list[str]) -> dict[str, Any]:
    own = outcomes.filter(pl.col("experiment") == experiment_mark(methods))
    first, second = arms = [_by_viewer(own.filter(pl.col("method") == method)) for method in methods]
    return {
        "arms": [{"method": method} | _figures(arm) for method, arm in zip(methods, arms, strict=True)],
        "confidence": CONFIDENCE,
        "difference": {name: _difference(first, second, *ratio) for name, ratio in RATES.items()},
    }


def _difference(first: pl.DataFrame, second: pl.DataFrame, part: str, whole: str) -> dict[str, float] | None:
    """The second arm's rate less the first's. Viewers are the sample, as one viewer's plays go together."""
    rates, variance = [], 0.0
    for arm in (first, second):
        parts, wholes = arm.filter(pl.col(whole) > 0).select(part, whole).cast(pl.Float64).to_numpy().T
        if len(wholes) < 2:
            return None
        rates.append(float(parts.sum() / wholes.sum()))
        residuals = parts - rates[-1] * wholes
        variance += residuals.var(ddof=1) / wholes.mean() ** 2 / len(wholes)  # the delta method
    estimate, margin = rates[1] - rates[0], NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * sqrt(variance)
    return {"estimate": estimate, "low": estimate - margin, "high": estimate + margin}
