import numpy as np
import pytest

from watchnext.live.heat import CLOCK_VIEWERS, HALF_LIVES_MS, VIEW, add_views, warmth_at

START_MS = 900_000_000_000
YEAR_MS = 365 * 86_400_000


def heat_of(views, batches=1, videos=8):
    """Decayed counts as of the clock, the clock, and each video's first and last time."""
    paces = len(HALF_LIVES_MS)
    heat, site, bases_ms = np.zeros((videos, paces)), np.zeros(paces), np.zeros(paces)
    leaders, spans_ms, clock_ms = np.full((CLOCK_VIEWERS, 2), -1), np.zeros((videos, 2), np.int64), 0
    for batch in np.array_split(np.array([(*view, True) for view in views], VIEW), batches):
        clock_ms = add_views(batch, heat, site, bases_ms, leaders, spans_ms, clock_ms)
    np.testing.assert_allclose(site, heat.sum(0))
    return heat / warmth_at(clock_ms, bases_ms), clock_ms, spans_ms


@pytest.mark.parametrize("step_ms", [1000, 10**7, 10**9])
@pytest.mark.parametrize("seed", range(3))
def test_heat_equals_a_sum_of_decayed_views(seed, step_ms):
    rng = np.random.default_rng(seed)
    views = [(viewer, 0, START_MS) for viewer in range(3)]
    views += [
        (rng.integers(9), rng.integers(8), START_MS + (at + rng.integers(-9, 9)) * step_ms)
        for at in range(300)
    ]
    latest, counted = {}, []
    for viewer, video, time_ms in views:
        latest[viewer] = max(latest.get(viewer, 0), time_ms)
        clock_ms = sorted(latest.values())[-3:][0]
        counted.append((video, min(time_ms, clock_ms)))
    heat, found_clock_ms, spans_ms = heat_of(views, batches=seed + 1)
    assert found_clock_ms == clock_ms
    for video in range(8):
        times_ms = np.array([time_ms for one, time_ms in counted if one == video])
        expected = np.exp2((times_ms[:, None] - clock_ms) / HALF_LIVES_MS).sum(0)
        np.testing.assert_allclose(heat[video], expected, rtol=1e-6, atol=1e-100)
        assert spans_ms[video].tolist() == [times_ms.min(), times_ms.max()]


@pytest.mark.parametrize("place", [0, 1, 50])
def test_one_viewer_with_a_wrong_clock_moves_nothing(place):
    views = [(step % 7, step % 7, START_MS + 1000 * step) for step in range(100)]
    wrong = [(99, 7, START_MS + 20 * YEAR_MS + step) for step in range(3)]
    heat, clock_ms, _ = heat_of(views)
    upset_heat, upset_clock_ms, _ = heat_of(views[:place] + wrong + views[place:])
    assert abs(upset_clock_ms - clock_ms) <= 1000
    np.testing.assert_allclose(upset_heat[:7], heat[:7], rtol=0.01)
    assert upset_heat[7].max() <= 3.001


def test_an_old_log_trends_as_it_did_then():
    views = [(step % 7, step % 5, START_MS + 60_000 * step) for step in range(200)]
    shifted = [(viewer, video, time_ms + 25 * YEAR_MS) for viewer, video, time_ms in views]
    np.testing.assert_allclose(heat_of(shifted)[0], heat_of(views)[0], rtol=1e-6)
