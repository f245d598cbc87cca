"""Going on from where a viewer is: unfinished views, and the next episodes of a series."""

import numpy as np

from watchnext.events import FINISHED
from watchnext.funnel.ordering import Pick
from watchnext.funnel.query import Query
from watchnext.live.history import DISLIKED, POSITION_IS_FRACTION, VIEWED


def _left_off(query: Query, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each was left, as a fraction and in seconds. NaN where it cannot be told."""
    position, duration = entries["position"], query.catalog.duration[entries["video"]]
    is_fraction = entries["flags"] & POSITION_IS_FRACTION > 0
    with np.errstate(all="ignore"):
        duration = np.where(duration > 0, duration, entries["seconds"] / entries["fraction"])
        measured = np.where(duration > 0, position / duration, entries["fraction"])
        return np.where(is_fraction, position, measured), np.where(is_fraction, position * duration, position)


def unfinished_views(query: Query, count: int) -> list[Pick]:
    """For `/v1/continue`, the latest first."""
    entries = query.viewer.entries
    progress, seconds = _left_off(query, entries)
    wanted = (entries["position"] >= 0) & ~(progress >= np.float32(FINISHED))
    wanted &= entries["flags"] & (VIEWED | DISLIKED) == VIEWED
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
    catalog, request, picks = query.catalog, query.request, list[Pick]()
    episode = catalog.next_episode[query.seeds[-1]] if catalog.has_series and len(query.seeds) else -1
    if episode < 0:
        return picks
    if request.video_id:
        if request.video_id not in query.mirror.numbers:
            return picks
    elif request.query or query.seeds[-1] in query.disliked:  # the viewer has turned to something else
        return picks
    entries = query.viewer.entries
    entries = entries[catalog.first_episode[entries["video"]] == catalog.first_episode[episode]]
    resumable = (_left_off(query, entries)[0] < np.float32(FINISHED)) & (entries["flags"] & DISLIKED == 0)
    skipped = set(entries["video"][query.masks.passed[entries["video"]] & ~resumable].tolist())
    skipped.update(query.refused.tolist())
    while episode >= 0 and len(picks) < count:
        if query.selection.eligible[episode] and episode not in skipped:
            picks.append(Pick(int(episode), 1.0, "next episode"))
        episode = catalog.next_episode[episode]
    return picks
