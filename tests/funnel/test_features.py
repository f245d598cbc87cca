"""Oracles for the kernels that describe candidates and viewers."""

import numpy as np
import pytest

from watchnext.funnel.blend import CLEAR, _loudest, _weigh_shares, shares
from watchnext.funnel.masks import Masks
from watchnext.funnel.ordering import chances
from watchnext.funnel.query import _read_seeds, _rule_out
from watchnext.funnel.sources import context
from watchnext.funnel.sources.trained import _known_rows, _spread
from watchnext.live import history, standing
from watchnext.live.history import BOUNCED, DISLIKED, ENTRY, LIKED, LIKED_WEIGHT, VIEWED
from watchnext.models.ranker import column_bounds, prepare

VIDEOS = 30
pytestmark = pytest.mark.parametrize("seed", range(10))


def test_shares_run_from_zero_or_the_lowest_to_the_highest(seed):
    table = np.random.default_rng(seed).normal([0, 5, 0], [1, 1, 0], (seed + 2, 3)).astype(np.float32)
    low = np.minimum(table.min(0), 0)
    expected = (table - low) / np.maximum(table.max(0) - low, 1e-30)
    np.testing.assert_allclose([shares(table, column) for column in range(3)], expected.T, atol=1e-6)
    columns, weights, rows = np.array([1, 0]), np.float32([0.5, 2]), np.arange(len(table))
    scores = 2 * np.log(expected[:, columns] @ weights + 0.01)
    np.testing.assert_allclose(_weigh_shares(table, columns, weights), scores, atol=1e-5)
    loudness = np.minimum(expected[:, columns], CLEAR) * weights
    assert _loudest(table, columns, weights, rows).tolist() == loudness.argmax(1).tolist()


def test_the_rankers_inputs(seed):
    random = np.random.default_rng(seed)
    table = (random.normal(size=(seed + 1, 20)) * 50).astype(np.float32)
    gains, means, scales = random.choice([0, 0.1, 3], 19), random.normal(size=19), random.choice([0, 0.5], 19)

    inputs = prepare(table, column_bounds(table), np.array([gains, means, scales], np.float32))

    table = table[:, :19]
    mantissas, exponents = np.frexp(1 + np.maximum(table, 0) * gains)
    flattened = np.where(gains, exponents + 2 * mantissas - 2, table)
    within = (table - table.min(0)) * 3 * (scales > 0) / np.maximum(np.ptp(table, axis=0), 1e-20)
    np.testing.assert_allclose(
        inputs, np.hstack([np.clip((flattened - means) * scales, -6, 6), within]), atol=1e-4
    )


def test_chances_are_a_softmax(seed):
    scores = np.random.default_rng(seed).normal(500, 3, seed + 3)
    expected = np.exp(scores - 500) / np.exp(scores - 500).sum()
    np.testing.assert_allclose(chances(scores[:3], scores), expected[:3])


def test_masks_are_set_back_for_each_request(seed):
    random = np.random.default_rng(seed)
    masks = Masks(open_videos := random.random(VIDEOS) < 0.5)
    masks.allow(due := random.integers(VIDEOS, size=seed, dtype=np.int32))
    masks.forbid(out := random.integers(VIDEOS, size=seed, dtype=np.int32))
    masks.passed[out] = True
    assert set(np.flatnonzero(masks.allowed)) == {*np.flatnonzero(open_videos), *due} - {*out}
    masks.reset()
    assert masks.allowed.tolist() == open_videos.tolist() and not masks.passed.any()


def test_videos_that_a_model_never_met_get_its_lowest_score(seed):
    random = np.random.default_rng(seed)
    known = random.random(8) < seed / 9
    scores = random.normal(size=known.sum()).astype(np.float32)
    expected = np.full(8, min(scores, default=0))
    expected[known] = scores
    rows = np.where(known, np.arange(8), -1).astype(np.int32)
    assert [one.tolist() for one in _known_rows(rows, np.arange(8, dtype=np.int32))] == [
        [*rows[known]],
        [*known],
    ]
    assert _spread(scores, known).tolist() == expected.tolist()


def test_standings(seed):
    random = np.random.default_rng(seed)
    tallies = random.integers(0, 4, (VIDEOS, history.TALLIES)) * random.integers(1, 50, (VIDEOS, 1)) * 1.0
    heat, scale = random.random((VIDEOS, standing.PACES)) * 99 + 1, random.random(standing.PACES) + 0.1
    spans_ms, site = np.sort(random.integers(1, 10**8, (VIDEOS, 2))), tallies.sum(0)
    videos = random.permutation(VIDEOS).astype(np.int32)

    table = standing.standings(
        videos, standing.Standing(tallies, heat, site, heat.sum(0), scale), spans_ms, 10**8
    )

    def shrunk(total, votes):
        return (total + standing.PRIOR_VOTES * total.sum() / votes.sum()) / (votes + standing.PRIOR_VOTES)

    own, views = tallies.T, heat * scale
    starts = own[history.VIEWERS] + own[history.BOUNCES]
    expected = [
        *standing.CHART_MIXES @ (views / (views.sum(0) + standing.TYPICAL_VIEWS)).T,
        own[history.VIEWERS],
        shrunk(own[history.RATING_SUM], own[history.RATINGS]) * (own[history.RATINGS] > 0),
        *views.T,
        *(10**8 - spans_ms.T) / 3.6e6,
        *(shrunk(own[tally], starts) for tally in (history.BOUNCES, history.LIKES, history.DISLIKES)),
        shrunk(own[history.FRACTION_SUM], own[history.FRACTIONS]),
        np.minimum((starts + 1) / (own[history.IMPRESSIONS] + standing.PRIOR_VOTES), 10),
    ]
    np.testing.assert_allclose(table, np.transpose(expected)[videos], rtol=1e-5)


def test_context(seed):
    random = np.random.default_rng(seed)
    seeds = random.permutation(VIDEOS)[: 1 + 2 * seed].astype(np.int32)
    times_ms = np.cumsum(random.choice([0, 10**4, 10**7], len(seeds))) + 10**9
    viewers, spans_ms = random.integers(0, 50, VIDEOS) * 1.0, random.integers(0, 2, (VIDEOS, 2)) * 10**9
    channels = random.integers(-1, 3, VIDEOS).astype(np.int32)
    durations, clock_ms = random.choice([np.nan, 30, 900], VIDEOS).astype(np.float32), 2 * 10**9

    table = context._describe(
        np.arange(VIDEOS, dtype=np.int32), seeds, times_ms, viewers, spans_ms, channels, durations, clock_ms
    )

    gaps_ms, last, recent = np.diff(times_ms, prepend=times_ms[0]), seeds[-1], seeds[-context.RECENT :]
    session = len(seeds) - max(np.flatnonzero(gaps_ms >= context.SESSION_GAP_MS), default=0)
    fame, debut_ms, length = (
        np.log1p(viewers),
        np.where(spans_ms[:, 0], spans_ms[:, 0], clock_ms),
        np.log1p(durations),
    )
    known_lengths = length[recent][~np.isnan(length[recent])]
    expected = {
        "views": len(seeds),
        "session_views": session,
        "idle_hours": (clock_ms - times_ms[-1]) / 3.6e6,
        "last_gap_seconds": gaps_ms[-1] / 1000,
        "usual_gap": np.log1p(gaps_ms[-context.RECENT :] / 1000).mean(),
        "last_viewers": viewers[last],
        "fame_gap": abs(fame - fame[recent].mean()),
        "last_fame_gap": abs(fame - fame[last]),
        "debut_gap_days": abs(debut_ms - debut_ms[recent].mean()) / 8.64e7,
        "last_debut_gap_days": abs(debut_ms - debut_ms[last]) / 8.64e7,
        "debut_lead_days": np.maximum(debut_ms - times_ms[max(len(seeds) - session - 1, 0)], 0) / 8.64e7,
        "length_gap": np.nan_to_num(abs(length - known_lengths.mean())) if len(known_lengths) else 0,
        "last_channel": (channels == channels[last]) & (channels >= 0),
        "channel_views": (channels[:, None] == channels[seeds]).sum(1) * (channels >= 0),
        "duration": np.nan_to_num(durations),
    }
    for name, column in zip(context.COLUMNS, table.T, strict=True):
        np.testing.assert_allclose(column, expected[name], rtol=1e-4, atol=1e-5, err_msg=name)


def test_seeds_are_the_views_by_time_and_then_what_the_request_names(seed):
    random = np.random.default_rng(seed)
    entries = np.zeros(2 * seed, ENTRY)
    entries["video"], entries["rating"] = random.permutation(VIDEOS)[: len(entries)], np.nan
    entries["flags"] = random.choice(
        [VIEWED, VIEWED | LIKED, VIEWED | DISLIKED, DISLIKED, BOUNCED], len(entries)
    )
    entries["time_ms"] = random.integers(1, 20, len(entries))
    named, passed = random.permutation(VIDEOS)[: seed % 4].astype(np.int32), np.zeros(VIDEOS, bool)

    seeds, weights, _, times_ms = _read_seeds(entries, named, 50, random.integers(-1, 4, VIDEOS, np.int32))
    out, disliked = _rule_out(entries, named, 10, passed)

    flags = dict(zip(entries["video"], entries["flags"], strict=True))
    views = [one["video"] for one in sorted(entries, key=lambda one: one["time_ms"]) if one["flags"] & VIEWED]
    assert seeds.tolist() == [video for video in views if video not in named] + named.tolist()
    assert weights.tolist() == [
        {VIEWED | LIKED: LIKED_WEIGHT, VIEWED | DISLIKED: 0}.get(flags.get(one), 1) for one in seeds
    ]
    assert (np.diff(times_ms) >= 0).all()
    assert disliked.tolist() == [video for video, own in flags.items() if own & DISLIKED]
    assert set(out) == {*np.flatnonzero(passed), *(video for video, own in flags.items() if own == BOUNCED)}
    recent = entries["video"][(entries["flags"] & VIEWED > 0) & (entries["time_ms"] > 10)]
    assert set(np.flatnonzero(passed)) == {*named, *disliked, *recent}
