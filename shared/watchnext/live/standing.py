"""How a video stands with the whole site, from its tallies and heat."""

from typing import NamedTuple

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
from watchnext.live.jit import kernel, leaf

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


class Standing(NamedTuple):
    tallies: np.ndarray  # by video
    heat: np.ndarray
    site: np.ndarray  # the same, of all videos together
    site_heat: np.ndarray
    heat_scale: np.ndarray  # turns heat into decayed view counts as of the clock


@leaf
def _shrunk(total: float, votes: float, site_total: float, site_votes: float) -> float:
    return (total + PRIOR_VOTES * site_total / max(site_votes, 1.0)) / (votes + PRIOR_VOTES)


@kernel
def charts(videos: np.ndarray, standing: Standing) -> np.ndarray:
    tallies, heat, site, site_heat, heat_scale = standing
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
        rating = _shrunk(tallies[video, RATING_SUM], votes, site[RATING_SUM], site[RATINGS])
        table[row, 3] = rating * (votes > 0)
    return table


@kernel
def standings(videos: np.ndarray, standing: Standing, spans_ms: np.ndarray, clock_ms: int) -> np.ndarray:
    tallies, heat, site, _, heat_scale = standing
    table, charted = np.empty((len(videos), STANDING_WIDTH), np.float32), charts(videos, standing)
    site_starts, at = site[VIEWERS] + site[BOUNCES], CHART_WIDTH + PACES
    for row, video in enumerate(videos):
        for column in range(CHART_WIDTH):
            table[row, column] = charted[row, column]
        for pace in range(PACES):
            views = heat[video, pace] * heat_scale[pace]
            table[row, CHART_WIDTH + pace] = views * (views > 1e-3)
        for side in range(2):
            table[row, at + side] = (
                max(clock_ms - spans_ms[video, side], 0) / 3.6e6 * (spans_ms[video, 0] != 0)
            )
        starts = tallies[video, VIEWERS] + tallies[video, BOUNCES]
        for rate, tally in enumerate((BOUNCES, LIKES, DISLIKES)):
            table[row, at + 2 + rate] = _shrunk(tallies[video, tally], starts, site[tally], site_starts)
        watched, measured = tallies[video, FRACTION_SUM], tallies[video, FRACTIONS]
        table[row, at + 5] = _shrunk(watched, measured, site[FRACTION_SUM], site[FRACTIONS])
        takes = (starts + 1) / (tallies[video, IMPRESSIONS] + PRIOR_VOTES)
        table[row, at + 6] = min(takes, 10.0) * (site[IMPRESSIONS] != 0)
    return table
