"""Named rules that adjust the blend's scores. Each gives a change in log-odds for every candidate."""

from collections.abc import Callable
from math import log

import numpy as np

from watchnext.funnel.query import Query
from watchnext.funnel.sources.co_views import read_lists
from watchnext.funnel.sources.content import resembling
from watchnext.live.evidence import CO_VIEW_COLUMNS, look_up
from watchnext.live.history import BOUNCES, IMPRESSIONS
from watchnext.live.standing import letdowns
from watchnext.settings import RuleSettings

DISLIKES_WEIGHED = 5
FULLY_ALIKE_JACCARD = 0.3
FREE_IMPRESSIONS = 2
JACCARD = CO_VIEW_COLUMNS.index("jaccard_0.95")

# How many times its factor applies to each video, or None where the rule has nothing to go on.
Measure = Callable[[Query, np.ndarray, RuleSettings], np.ndarray | None]


def clickbait(query: Query, videos: np.ndarray, _: RuleSettings) -> np.ndarray | None:
    """Often started and quickly left."""
    mirror = query.mirror
    return (
        2 * letdowns(videos, mirror.tallies, mirror.site_tallies)[0] if mirror.site_tallies[BOUNCES] else None
    )


def long_video(query: Query, videos: np.ndarray, rules: RuleSettings) -> np.ndarray | None:
    """Very long, for a viewer who is not watching such a one."""
    duration = query.catalog.duration
    if len(query.seeds) and duration[query.seeds[-1]] > rules.long_video_seconds:
        return None
    return duration[videos] > rules.long_video_seconds


def ignored(query: Query, videos: np.ndarray, _: RuleSettings) -> np.ndarray | None:
    """Shown again and again in vain, to this viewer or to everyone."""
    mirror = query.mirror
    if not mirror.site_tallies[IMPRESSIONS] and not query.viewer.extras.impressions:
        return None
    shown, times = np.unique(query.viewer.impressions["video"], return_counts=True)
    excess = np.maximum(times - FREE_IMPRESSIONS, 0).astype(np.float32)[:, None]
    by_everyone = letdowns(videos, mirror.tallies, mirror.site_tallies)[1]
    return look_up(shown, excess, videos, query.slots)[:, 0] + 4 * by_everyone


def disliked(query: Query, videos: np.ndarray, _: RuleSettings) -> np.ndarray | None:
    """Like a video that this viewer disliked, by its viewers or its metadata."""
    if not len(seeds := query.disliked[-DISLIKES_WEIGHED:]):
        return None
    weights = np.ones(len(seeds), np.float32)
    neighbours, table, _because = read_lists(query, seeds, weights)
    alike = look_up(neighbours, table, videos, query.slots)[:, JACCARD] / FULLY_ALIKE_JACCARD
    if opinion := resembling(query, seeds, weights, [], 0):
        alike += np.maximum(opinion.score(videos), 0)
    return np.minimum(alike, 1.5)


DEMOTIONS: tuple[Measure, ...] = (clickbait, long_video, ignored, disliked)


def demotions(query: Query, videos: np.ndarray, rules: RuleSettings) -> dict[str, np.ndarray]:
    changes = {}
    for measure in DEMOTIONS:
        factor = getattr(rules, f"{measure.__name__}_factor")
        if factor < 1 and (times := measure(query, videos, rules)) is not None:
            changes[measure.__name__] = times * log(max(factor, 1e-9))
    return changes
