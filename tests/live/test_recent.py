import numpy as np
import pytest

from watchnext.live import recent as r
from watchnext.live.heat import VIEW

VIDEOS = 20


def random_views(rng, count):
    views = np.zeros(count, VIEW)
    views["viewer"] = rng.integers(30, size=count) << 20 | rng.integers(2, size=count)  # slots collide
    views["video"], views["time_ms"] = rng.integers(VIDEOS, size=count), np.arange(count)
    views["in_order"] = rng.random(count) < 0.9
    return views


def walk(recent, place, column):
    return [] if place == r.NONE else [place, *walk(recent, recent.links[place, column], column)]


def check_links(recent):
    views = recent.views
    assert recent.links[: len(views), r.VIDEO].tolist() == views["video"].tolist()
    for viewer in set(views["viewer"]):
        if trail := np.flatnonzero((views["viewer"] == viewer) & views["in_order"]).tolist():
            assert walk(recent, trail[0], r.LATER) == trail == walk(recent, trail[-1], r.EARLIER)[::-1]
            assert set(recent.links[trail, r.TRAIL]) == {trail[0]}
            assert recent.links[trail[0], r.LENGTH] == len(trail)
    for video in range(VIDEOS):
        places = np.flatnonzero((views["video"] == video) & views["in_order"]).tolist()
        assert walk(recent, recent.by_video[video], r.SAME_VIDEO) == places[::-1]


@pytest.mark.parametrize("seed", range(5))
def test_links_equal_a_scan_through_growth_and_erasure(seed):
    views, recent = random_views(np.random.default_rng(seed), 3000), r.RecentViews(np.empty(0, VIEW), VIDEOS)
    check_links(recent)
    for batch in np.array_split(views, 1 + 3 * seed):
        recent.add(batch)
        check_links(recent)
    theirs = views["viewer"] == views["viewer"][0]
    assert recent.remove([views["viewer"][0], 12345]).tolist() == views[theirs].tolist()
    assert recent.views.tolist() == views[~theirs].tolist()
    check_links(recent)


def test_only_the_latest_views_are_kept(monkeypatch):
    monkeypatch.setattr(r, "KEPT_VIEWS", 600)
    views, recent = random_views(np.random.default_rng(0), 9000), r.RecentViews(np.empty(0, VIEW), VIDEOS)
    for batch in np.array_split(views, 90):
        recent.add(batch)
        assert min(recent.added, 600) <= len(recent.views) <= 1200
    assert recent.views.tolist() == views[-len(recent.views) :].tolist()
    check_links(recent)
