"""How far videos let viewers down: for each, how many times a rule's factor applies."""

import numpy as np

from watchnext.live.history import BOUNCES, FRACTION_SUM, FRACTIONS, IMPRESSIONS, VIEWERS
from watchnext.live.jit import kernel

PRIOR_STARTS = 10  # a rate begins with this many starts at the site's usual
FREE_IMPRESSIONS = 2
# Bounds on what counts as usual, so that on a small site one bad video does not become the standard.
MOST_BOUNCES, MOST_TAKES = 0.4, 0.2
LOW_FRACTION = 0.6  # of the site's average share watched


@kernel
def left_early(videos: np.ndarray, tallies: np.ndarray, site: np.ndarray) -> np.ndarray:
    """From 0 to 3: by how much each bounces more than is usual, or is watched far less."""
    times = np.empty(len(videos), np.float32)
    usual_bounces = min(site[BOUNCES] / max(site[VIEWERS] + site[BOUNCES], 1.0), MOST_BOUNCES)
    usual_fraction = max(site[FRACTION_SUM] / max(site[FRACTIONS], 1.0), 1e-6)
    for row, video in enumerate(videos):
        starts = tallies[video, VIEWERS] + tallies[video, BOUNCES]
        bouncing = (tallies[video, BOUNCES] - starts * usual_bounces) / (starts + PRIOR_STARTS)
        watched = (tallies[video, FRACTION_SUM] / usual_fraction + PRIOR_STARTS) / (
            tallies[video, FRACTIONS] + PRIOR_STARTS
        )
        times[row] = 3 * max(bouncing / (1 - usual_bounces), 1 - watched / LOW_FRACTION, 0.0)
    return times


@kernel
def overlong(videos: np.ndarray, durations: np.ndarray, limit_seconds: float) -> np.ndarray:
    """Once from the limit on, and once more for each doubling."""
    times = np.zeros(len(videos), np.float32)
    for row, video in enumerate(videos):
        if durations[video] >= limit_seconds:
            times[row] = 1 + np.log2(durations[video] / limit_seconds)
    return times


@kernel
def shown_in_vain(
    videos: np.ndarray, impressions: np.ndarray, tallies: np.ndarray, site: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    """Once for each of the viewer's impressions past the free ones, and up to 4 for everyone's."""
    times = np.zeros(len(videos), np.float32)
    for row, video in enumerate(videos):
        slots[video] = row
    for impression in impressions:
        row = slots[impression["video"]]
        if 0 <= row < len(videos) and videos[row] == impression["video"]:
            times[row] += 1
    usual_takes = min((site[VIEWERS] + site[BOUNCES]) / max(site[IMPRESSIONS], 1.0), MOST_TAKES)
    for row, video in enumerate(videos):
        starts = tallies[video, VIEWERS] + tallies[video, BOUNCES]
        missing = max(1 - (starts + 3) / (tallies[video, IMPRESSIONS] * usual_takes + 3), 0.0)
        times[row] = max(times[row] - FREE_IMPRESSIONS, 0) + 4 * missing
    return times
