"""Putting a list in order: next episodes, variety across channels, fresh uploads, and filling up."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

import numpy as np

from watchnext.events import FINISHED
from watchnext.funnel.query import Query
from watchnext.live.history import BOUNCED, DISLIKED, POSITION_IS_FRACTION, VIEWED
from watchnext.live.jit import kernel
from watchnext.live.top import top_allowed
from watchnext.settings import RuleSettings


@dataclass(slots=True)
class Pick:
    video: int
    score: float
    reason: str
    more: dict[str, Any] = field(default_factory=dict)  # further fields of the reply's item


@kernel
def pick_varied(
    scores: np.ndarray, channels: np.ndarray, same_channel: float, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The best places, each pick adding `same_channel` to the rest of its channel, and their final scores."""
    left = scores.astype(np.float64)
    places, finals = np.empty(min(count, len(left)), np.int64), np.empty(min(count, len(left)))
    for pick in range(len(places)):
        best = left.argmax()
        places[pick], finals[pick], left[best] = best, left[best], -np.inf
        if channels[best] >= 0:
            for place in range(len(left)):
                if channels[place] == channels[best]:
                    left[place] += same_channel
    return places, finals


def left_off(query: Query, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each was left before its end, and where in seconds (NaN if only a fraction is known)."""
    position, duration = entries["position"], query.catalog.duration[entries["video"]]
    is_fraction = entries["flags"] & POSITION_IS_FRACTION > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        duration = np.where(duration > 0, duration, entries["seconds"] / entries["fraction"])
        progress = np.where(
            is_fraction, position, np.where(duration > 0, position / duration, entries["fraction"])
        )
        unfinished = (position >= 0) & ~(progress >= np.float32(FINISHED))
        return unfinished, np.where(is_fraction, position * duration, position)


def unfinished_views(query: Query, count: int) -> list[Pick]:
    """For `/v1/continue`, the latest first."""
    entries = query.viewer.entries
    unfinished, seconds = left_off(query, entries)
    wanted = unfinished & (entries["flags"] & (VIEWED | DISLIKED) == VIEWED)
    wanted &= query.selection.eligible[entries["video"]] & ~np.isin(entries["video"], query.refused)
    places = np.flatnonzero(wanted)[::-1]
    places = places[np.argsort(-entries["position_ms"][places], kind="stable")][:count]
    positions = [round(float(at), 3) if np.isfinite(at) else None for at in seconds[places]]
    return [
        Pick(video, 1.0, "continue watching", {"position_seconds": position})
        for video, position in zip(entries["video"][places].tolist(), positions, strict=True)
    ]


def next_episodes(query: Query, count: int) -> list[Pick]:
    """The episodes that follow the latest video, half-watched ones included."""
    following, picks = query.catalog.next_episode, list[Pick]()
    if not len(query.seeds) or (episode := following[query.seeds[-1]]) < 0:
        return picks
    entries = query.viewer.entries
    entries = entries[query.catalog.first_episode[entries["video"]] == query.catalog.first_episode[episode]]
    resumable = left_off(query, entries)[0] & (entries["flags"] & DISLIKED == 0)
    skipped = set(entries["video"][query.passed[entries["video"]] & ~resumable].tolist())
    skipped.update(query.refused.tolist())
    while episode >= 0 and len(picks) < count:
        if query.selection.eligible[episode] and episode not in skipped:
            picks.append(Pick(int(episode), 1.0, "next episode"))
        episode = following[episode]
    return picks


def give_fresh_share(query: Query, picks: list[Pick], count: int, rules: RuleSettings) -> None:
    """Put little-seen new uploads into some of the first `count` places. Viewers get different ones."""
    fresh = query.selection.fresh
    if not len(fresh) or not rules.fresh_share or query.request.query:
        return
    fresh = fresh[query.allowed[fresh] & (query.mirror.viewers[fresh] < rules.fresh_viewers)]
    listed = np.isin(fresh, [pick.video for pick in picks[:count]])
    places = np.arange(0.5 / rules.fresh_share, min(count, len(picks)), 1 / rules.fresh_share).astype(int)
    draw = random.Random(crc32(f"{query.digest} {query.seeds[-1:]}".encode()) if query.digest else None)
    waiting, places = fresh[~listed], places[listed.sum() :]
    for place, at in zip(
        places, draw.sample(range(len(waiting)), min(len(places), len(waiting))), strict=False
    ):
        picks[:] = [pick for pick in picks if pick.video != waiting[at]]
        picks.insert(place, Pick(int(waiting[at]), picks[place - 1].score, "new upload"))


def leftovers(query: Query, count: int, with_episodes: bool) -> Iterator[Pick]:
    """What fills a list when no source has more. It may repeat a video."""
    videos, catalog = query.selection.videos[::-1].copy(), query.catalog  # of equals, the newest first
    viewers = query.mirror.viewers[videos].astype(np.float32)
    for video in videos[top_allowed(viewers, videos, query.allowed, count)].tolist():
        yield Pick(video, 0.0, "popular" if query.mirror.viewers[video] else "from the catalogue")
    unseen = query.selection.eligible > query.passed
    unseen[query.refused] = False
    # Then what the viewer has tried and left, so that skipping does not go round in a circle.
    entries = query.viewer.entries
    bounced = entries[entries["flags"] & BOUNCED > 0]
    for video in bounced["video"][np.argsort(bounced["time_ms"], kind="stable")].tolist():
        if unseen[video] and (query.selection.open[video] or with_episodes):
            yield Pick(video, 0.0, "started before")
    if with_episodes:  # every series that these belong to has been entered earlier in the list
        for episode in np.unique(catalog.first_episode[unseen]).tolist():
            while episode >= 0:
                if unseen[episode]:
                    yield Pick(episode, 0.0, "next episode")
                episode = int(catalog.next_episode[episode])
