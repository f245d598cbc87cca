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


def listed(recent, span):
    return recent.lists.entries[span[r.START] : span.sum()].tolist()


def check_links(recent):
    trails, by_video = {}, {video: [] for video in range(VIDEOS)}
    for place, (viewer, video, _, in_order) in enumerate(recent.views.tolist()):
        if in_order:
            number, trail = trails.setdefault(viewer, (len(trails), []))
            by_video[video].append([number, len(trail)])
            trail.append([video, place])
    for viewer, (number, trail) in trails.items():
        assert (recent.lists.viewers[number], listed(recent, recent.lists.trails[number])) == (viewer, trail)
    assert [listed(recent, span) for span in recent.lists.by_video] == list(by_video.values())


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
