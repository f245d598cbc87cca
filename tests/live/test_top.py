import numpy as np
import pytest

from watchnext.live.top import top_allowed


@pytest.mark.parametrize("size", [0, 1, 7, 500])
@pytest.mark.parametrize("count", [0, 1, 10, 600])
def test_the_top_equals_a_stable_sort(size, count):
    rng = np.random.default_rng(size + count)
    scores = rng.choice([-np.inf, np.nan, -1, -0.0, 0, 0.5, np.inf, *rng.normal(size=count)], size).astype(
        np.float32
    )
    videos, allowed = rng.integers(50, size=size, dtype=np.int32), rng.random(50) < 0.7
    places = [place for place in range(size) if allowed[videos[place]] and scores[place] > -np.inf]
    expected = sorted(places, key=lambda place: -scores[place])[:count]
    assert top_allowed(scores, videos, allowed, count).tolist() == expected
