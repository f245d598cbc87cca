"""Decayed view counts at several half-lives, on the site's own event time."""

import numpy as np

from watchnext.live.jit import int64, kernel

# From 7.5 minutes to 3.7 years: the blend learns which ones suit a site's pace.
HALF_LIVES_MS = 450_000.0 * 8.0 ** np.arange(7)
REBASE_AFTER = 200  # half-lives; a float64 holds about 1,000
CLOCK_VIEWERS = 3

VIEW = np.dtype([("viewer", "<i8"), ("video", "<i4"), ("time_ms", "<i8"), ("in_order", "?")])


@kernel
def _tick(leaders: np.ndarray, viewer: int, time_ms: int) -> int:
    """The clock: the oldest of the three newest viewers' times, so no one viewer can move it."""
    replaced = 0
    for place in range(CLOCK_VIEWERS):
        if leaders[place, 0] == viewer:
            replaced = place
            break
        if leaders[place, 1] < leaders[replaced, 1]:
            replaced = place
    if time_ms > leaders[replaced, 1]:
        leaders[replaced, 0], leaders[replaced, 1] = viewer, time_ms
    clock_ms = int64(2**62)
    for place in range(CLOCK_VIEWERS):
        if leaders[place, 1] >= 0:
            clock_ms = min(clock_ms, leaders[place, 1])
    return clock_ms


@kernel
def add_views(
    views: np.ndarray,
    heat: np.ndarray,
    site_heat: np.ndarray,
    bases_ms: np.ndarray,
    leaders: np.ndarray,
    spans_ms: np.ndarray,
    clock_ms: int,
) -> int:
    """Count views and return the new clock. A view ahead of the clock is moved back to it.

    `heat[video, h]` sums `2 ** ((time - bases_ms[h]) / half-life)`, so nothing needs decaying as time
    passes. `spans_ms[video]` is its first and latest view's time.
    """
    for view in views:
        before_ms, clock_ms = clock_ms, _tick(leaders, view["viewer"], view["time_ms"])
        video, time_ms = view["video"], min(view["time_ms"], clock_ms)
        view["time_ms"] = time_ms
        for pace in range(len(HALF_LIVES_MS)):
            # The clock steps back only among the first three viewers, whose views then move with it.
            bases_ms[pace] += min(clock_ms - before_ms, 0)
            ahead = (clock_ms - bases_ms[pace]) / HALF_LIVES_MS[pace]
            if ahead > REBASE_AFTER:
                fade = 2.0**-ahead
                for other in range(len(heat)):
                    heat[other, pace] *= fade
                site_heat[pace] *= fade
                bases_ms[pace] = clock_ms
            warmth = np.exp2((time_ms - bases_ms[pace]) / HALF_LIVES_MS[pace])
            heat[video, pace] += warmth
            site_heat[pace] += warmth
        if not spans_ms[video, 0] or time_ms < spans_ms[video, 0]:
            spans_ms[video, 0] = time_ms
        spans_ms[video, 1] = max(spans_ms[video, 1], time_ms)
    return clock_ms


def warmth_at(times_ms: np.ndarray | int, bases_ms: np.ndarray) -> np.ndarray:
    """What views at these times add to `heat`. Dividing by the clock's gives counts as of now."""
    return np.exp2((np.asarray(times_ms)[..., None] - bases_ms) / HALF_LIVES_MS)
