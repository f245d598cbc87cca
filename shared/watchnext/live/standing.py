"""How a video stands with the whole site, from its tallies and heat."""

import numpy as np

from watchnext.live.heat import HALF_LIVES_MS
from watchnext.live.history import (
    BOUNCES,
    DISLIKES,
    FRACTION_SUM,
    FRACTIONS,
    IMPRESSIONS,
    LIKES,
    RATING_SUM,
    RATINGS,
    VIEWERS,
)
from watchnext.live.jit import kernel

PRIOR_VOTES = 10  # a rate starts from this many votes at the site's average
TYPICAL_VIEWS = 200  # a half-life that holds fewer views than this has little say

# Each chart mixes the half-lives' shares of views, so a quiet site's charts lean on the longer ones.
CHART_MIXES = np.array(
    [
        [0.5, 1, 1, 1, 0.2, 0.02, 0.002],
        [0, 0, 0, 0.3, 1, 1, 0.1],
    ]
)
CHART_COLUMNS = ("trending", "lasting", "popular", "top_rated")
STANDING_COLUMNS = (
    *CHART_COLUMNS,
    *(f"heat_{pace}" for pace in range(len(HALF_LIVES_MS))),
    *("hours_known", "hours_quiet", "bounce_rate", "like_rate", "dislike_rate", "fraction", "take_rate"),
)
CHART_WIDTH, STANDING_WIDTH, PACES = len(CHART_COLUMNS), len(STANDING_COLUMNS), len(HALF_LIVES_MS)


@kernel
def _shrunk(total: float, votes: float, site_total: float, site_votes: float) -> float:
    return (total + PRIOR_VOTES * site_total / max(site_votes, 1.0)) / (votes + PRIOR_VOTES)


@kernel
def charts(
    videos: np.ndarray,
    tallies: np.ndarray,
    heat: np.ndarray,
    site: np.ndarray,
    site_heat: np.ndarray,
    heat_scale: np.ndarray,
) -> np.ndarray:
    table, mixes = np.empty((len(videos), CHART_WIDTH), np.float32), CHART_MIXES.copy()
    for pace in range(PACES):
        for mix in range(2):
            mixes[mix, pace] *= heat_scale[pace] / (site_heat[pace] * heat_scale[pace] + TYPICAL_VIEWS)
    for row, video in enumerate(videos):
        trending = lasting = 0.0
        for pace in range(PACES):
            trending += mixes[0, pace] * heat[video, pace]
            lasting += mixes[1, pace] * heat[video, pace]
        table[row, 0], table[row, 1], table[row, 2] = trending, lasting, tallies[video, VIEWERS]
        votes = tallies[video, RATINGS]
        table[row, 3] = _shrunk(tallies[video, RATING_SUM], votes, site[RATING_SUM], site[RATINGS]) * (
            votes > 0
        )
    return table


@kernel
def standings(
    videos: np.ndarray,
    tallies: np.ndarray,
    heat: np.ndarray,
    site: np.ndarray,
    site_heat: np.ndarray,
    heat_scale: np.ndarray,
    spans_ms: np.ndarray,
    clock_ms: int,
) -> np.ndarray:
    table = np.empty((len(videos), STANDING_WIDTH), np.float32)
    charted = charts(videos, tallies, heat, site, site_heat, heat_scale)
    site_starts = site[VIEWERS] + site[BOUNCES]
    for row, video in enumerate(videos):
        own, out = tallies[video], table[row]
        for column in range(CHART_WIDTH):
            out[column] = charted[row, column]
        for pace in range(PACES):
            views = heat[video, pace] * heat_scale[pace]
            out[CHART_WIDTH + pace] = views if views > 1e-3 else 0.0
        at, starts = CHART_WIDTH + PACES, own[VIEWERS] + own[BOUNCES]
        for side in range(2):
            out[at + side] = max(clock_ms - spans_ms[video, side], 0) / 3.6e6 if spans_ms[video, 0] else 0.0
        out[at + 2] = _shrunk(own[BOUNCES], starts, site[BOUNCES], site_starts)
        out[at + 3] = _shrunk(own[LIKES], starts, site[LIKES], site_starts)
        out[at + 4] = _shrunk(own[DISLIKES], starts, site[DISLIKES], site_starts)
        out[at + 5] = _shrunk(own[FRACTION_SUM], own[FRACTIONS], site[FRACTION_SUM], site[FRACTIONS])
        out[at + 6] = min((starts + 1) / (own[IMPRESSIONS] + PRIOR_VOTES), 10.0) if site[IMPRESSIONS] else 0.0
    return table
