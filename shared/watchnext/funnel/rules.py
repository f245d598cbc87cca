"""Named rules that adjust the blend's scores. Each gives a change in log-odds for every candidate."""

from collections.abc import Callable
from math import log

import numpy as np

from watchnext.funnel.query import Query
from watchnext.funnel.sources.co_views import read_lists
from watchnext.funnel.sources.content import resembling
from watchnext.live.history import BOUNCES, FRACTIONS, IMPRESSIONS, VIEWERS
from watchnext.live.letdowns import left_early, overlong, shown_in_vain
from watchnext.live.tables import look_up
from watchnext.live.top_lists import CO_VIEW_COLUMNS
from watchnext.settings import RuleSettings

DISLIKES_WEIGHED = 5
A_FEW_VIEWERS = 3
FULLY_ALIKE_JACCARD = 0.3
JACCARD = CO_VIEW_COLUMNS.index("jaccard_0.95")

# How many times its factor applies to each video, or None where the rule has nothing to go on.
Measure = Callable[[Query, np.ndarray, RuleSettings], np.ndarray | None]


def clickbait(query: Query, videos: np.ndarray, _: RuleSettings) -> np.ndarray | None:
    """Often started and quickly left."""
    site = query.mirror.site_tallies
    return left_early(videos, query.mirror.tallies, site) if site[BOUNCES] or site[FRACTIONS] else None


def long_video(query: Query, videos: np.ndarray, rules: RuleSettings) -> np.ndarray | None:
    """Very long, for a viewer who is not watching such a one."""
    duration, limit = query.catalog.duration, rules.long_video_seconds
    if not query.selection.has_long or (len(query.seeds) and duration[query.seeds[-1]] >= limit):
        return None
    return overlong(videos, duration, float(limit))


def ignored(query: Query, videos: np.ndarray, _: RuleSettings) -> np.ndarray | None:
    """Shown again and again in vain, to this viewer or to everyone."""
    mirror, viewer = query.mirror, query.viewer
    if not mirror.site_tallies[IMPRESSIONS] and not viewer.extras.impressions:
        return None
    return shown_in_vain(videos, viewer.impressions, mirror.tallies, mirror.site_tallies, query.slots)


def disliked(query: Query, videos: np.ndarray, _: RuleSettings) -> np.ndarray | None:
    """Like a video that this viewer disliked, by its viewers or its metadata."""
    if not len(query.disliked):
        return None
    seeds = query.disliked[-DISLIKES_WEIGHED:]
    weights = np.ones(len(seeds), np.float32)
    neighbours, table, _because = read_lists(query, seeds, weights)
    alike = look_up(neighbours, table, JACCARD + 1, videos, query.slots)[:, JACCARD] / FULLY_ALIKE_JACCARD
    if opinion := resembling(query, seeds, weights, [], 0):
        alike += np.maximum(opinion.score(videos), 0)
    return np.minimum(alike, 1.5)


DEMOTIONS: dict[Measure, str] = {
    measure: f"{measure.__name__}_factor" for measure in (clickbait, long_video, ignored, disliked)
}


def log_factor(factor: float) -> float:
    return log(max(factor, 1e-9))


def variety(query: Query, rules: RuleSettings) -> float:
    """What each pick costs the rest of its channel. Search results are left in their order."""
    return 0.0 if query.request.query else log_factor(rules.same_channel_factor)


def coincidences(query: Query, videos: np.ndarray, scores: np.ndarray) -> dict[str, np.ndarray]:
    """A video with a single viewer does not head a list, unless the latest video is as little known."""
    tallies, top = query.mirror.tallies, scores.argmax()
    if tallies[videos[top], VIEWERS] != 1:
        return {}
    if len(query.seeds) and tallies[query.seeds[-1], VIEWERS] < A_FEW_VIEWERS:
        return {}
    viewers = tallies[videos, VIEWERS]
    if not (proven := viewers >= A_FEW_VIEWERS).any():
        return {}
    return {"coincidence": (viewers == 1) * (scores[proven].max() - scores[top] - np.float32(0.1))}


def demotions(query: Query, videos: np.ndarray, rules: RuleSettings) -> dict[str, np.ndarray]:
    changes = {}
    for measure, setting in DEMOTIONS.items():
        factor = getattr(rules, setting)
        if factor < 1 and (times := measure(query, videos, rules)) is not None:
            changes[measure.__name__] = times * log_factor(factor)
    return changes
