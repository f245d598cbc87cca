"""The kernels behind the rules, each against a plain recount."""

from collections import Counter
from math import log2

import numpy as np
import pytest

from watchnext.funnel.fresh import draw_uploads
from watchnext.funnel.leftovers import first_allowed
from watchnext.funnel.ordering import CROWDING, pick_varied
from watchnext.live import history
from watchnext.live.episodes import close_middles, due_episodes, first_open
from watchnext.live.letdowns import left_early, overlong, shown_in_vain
from watchnext.store.viewers import IMPRESSION

VIDEOS = 40


@pytest.fixture(params=range(12))
def draw(request):
    return np.random.default_rng(request.param)


def some_videos(draw):
    return draw.permutation(VIDEOS)[: draw.choice([0, 1, 25])].astype(np.int32)


def some_impressions(draw):
    shown = np.array([(video, 0, 0) for video in draw.integers(VIDEOS, size=80)], IMPRESSION)
    return np.frombuffer(shown.tobytes(), IMPRESSION), Counter(shown["video"].tolist())


def some_tallies(draw):
    tallies = np.floor(draw.exponential(8, (VIDEOS, history.TALLIES)))
    tallies[:, history.FRACTION_SUM] = tallies[:, history.FRACTIONS] * draw.random(VIDEOS) ** 2
    tallies[:, history.IMPRESSIONS] **= 2
    return tallies


@pytest.mark.parametrize("penalty", [0.0, -0.5])
def test_pick_varied(draw, penalty):
    size = draw.choice([0, 3, 60])
    channels = draw.integers(-1, 3, size).astype(np.int32)
    scores, places, finals = draw.integers(0, 4, size) + 7.0 * (channels == 1), [], [np.inf]

    def damped(place):
        return scores[place] + penalty * sum(channels[place] == channels[one] >= 0 for one in places)

    def crowded(place):
        same = [channels[place] == channels[one] >= 0 for one in places]
        return bool(penalty) and (sum(same[-3:]) == 3 or sum(same[-9:]) >= 5)

    while len(places) < min(size, 25):
        best = max(
            (one for one in range(size) if one not in places),
            key=lambda one: damped(one) - CROWDING * crowded(one),
        )
        finals.append(min(damped(best), finals[-1]))
        places.append(best)
    assert [part.tolist() for part in pick_varied(scores, channels, penalty, 25)] == [places, finals[1:]]


def test_first_allowed(draw):
    videos, allowed, count = some_videos(draw), draw.random(VIDEOS) < 0.5, int(draw.integers(20))
    assert first_allowed(videos, allowed, count).tolist() == videos[allowed[videos]][:count].tolist()


def test_draw_uploads(draw):
    fresh, allowed, tallies = some_videos(draw), draw.random(VIDEOS) < 0.8, some_tallies(draw)
    impressions, shown = some_impressions(draw)
    costs = {history.VIEWERS: 1, history.BOUNCES: 5, history.DISLIKES: 5, history.IMPRESSIONS: 0.1}
    spent = sum(cost * tallies[:, tally] for tally, cost in costs.items())
    on_trial = [
        video for video in fresh.tolist() if allowed[video] and spent[video] < 90 and shown[video] <= 2
    ]
    known = fresh, allowed, tallies, impressions, 90
    assert sorted(draw_uploads(*known, 2**32 - 1, VIDEOS)) == sorted(on_trial)
    assert {video for start in range(VIDEOS) for video in draw_uploads(*known, start, 1)} == set(on_trial)


def test_left_early(draw):
    videos, tallies = some_videos(draw), some_tallies(draw)
    site = tallies.sum(0)
    usual = min(site[history.BOUNCES] / (site[history.BOUNCES] + site[history.VIEWERS]), 0.4)
    average = site[history.FRACTION_SUM] / site[history.FRACTIONS]
    expected = []
    for own in tallies[videos]:
        rate = (own[history.BOUNCES] + 10 * usual) / (own[history.BOUNCES] + own[history.VIEWERS] + 10)
        fraction = (own[history.FRACTION_SUM] + 10 * average) / (own[history.FRACTIONS] + 10)
        expected.append(3 * max((rate - usual) / (1 - usual), 1 - fraction / (0.6 * average), 0))
    assert left_early(videos, tallies, site) == pytest.approx(expected, abs=1e-5)


def test_overlong(draw):
    videos, durations = some_videos(draw), draw.choice([np.nan, 0, 99, 100, 750], VIDEOS).astype(np.float32)
    expected = [log2(2 * duration / 100) if duration >= 100 else 0 for duration in durations[videos]]
    assert overlong(videos, durations, 100.0) == pytest.approx(expected)


def test_shown_in_vain(draw):
    videos, tallies, (impressions, shown) = some_videos(draw), some_tallies(draw), some_impressions(draw)
    starts, showings = (
        tallies[:, history.VIEWERS] + tallies[:, history.BOUNCES],
        tallies[:, history.IMPRESSIONS],
    )
    due = showings * min(starts.sum() / showings.sum(), 0.2)
    expected = [
        max(shown[one] - 2, 0) + 4 * max(due[one] - starts[one], 0) / (due[one] + 3) for one in videos
    ]
    slots = draw.integers(-5, VIDEOS, VIDEOS).astype(np.int32)
    assert shown_in_vain(videos, impressions, tallies, tallies.sum(0), slots) == pytest.approx(
        expected, abs=1e-5
    )


def test_episode_kernels(draw):
    every_series = [part.tolist() for part in np.split(draw.permutation(VIDEOS)[:30], [1, 4, 12])]
    firsts, following = np.full((2, VIDEOS), -1, np.int32)
    eligible, passed, seeds = draw.random(VIDEOS) < 0.7, draw.random(VIDEOS) < 0.4, some_videos(draw)
    entrances, opened = eligible.copy(), set()
    for series in every_series:
        firsts[series], following[series] = series[0], [*series[1:], -1]
        entrances[[one for one in series if eligible[one]][1:]] = False
        waiting = [one for one in series if eligible[one] and not passed[one]]
        assert first_open(series[0], following, eligible, passed) == [*waiting, -1][0]
        if watched := [seed for seed in seeds if seed in series]:
            later = [one for one in waiting if series.index(one) > series.index(watched[-1])]
            opened.update((later or waiting)[:1])
    assert close_middles(eligible, firsts, following).tolist() == entrances.tolist()
    assert set(due_episodes(seeds, firsts, following, eligible, passed)) == opened
