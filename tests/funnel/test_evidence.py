from collections import defaultdict

import numpy as np
import pytest

from watchnext.live.heat import VIEW
from watchnext.live.recent import LATEST_HALF_LIVES, LATEST_VIEWS, RecentViews, count_latest
from watchnext.live.rows import SHRINK, TOP_ENTRY
from watchnext.live.tables import assign_rows, look_up, propose
from watchnext.live.top_lists import CO_VIEW_COLUMNS, FADES, weigh_lists
from watchnext.live.trails import TRAIL_COLUMNS, TRAIL_STEPS, TRAILS_KEPT, walk_trails

VIDEOS = 60
SEEDS = range(12)


def dirty_slots(random):
    """Kernels must not depend on what their scratch space holds."""
    return random.integers(-5, 3 * VIDEOS, VIDEOS).astype(np.int32)


def as_dicts(videos, table, columns):
    return {
        video: dict(zip(columns, row, strict=False))
        for video, row in zip(videos.tolist(), table, strict=True)
    }


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for video, row in found.items():
        assert row == pytest.approx({column: expected[video][column] for column in row}, rel=1e-4, abs=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_lists_are_summed_with_fading_weights(seed):
    random = np.random.default_rng(seed)
    viewers = random.integers(20, 90, VIDEOS).astype(float)
    seeds = random.permutation(VIDEOS)[: seed % 6 + 1].astype(np.int32)
    weights = random.choice([0, 1, 2.5], len(seeds)).astype(np.float32)
    lists = [
        [
            (video, *random.integers([1, 0, 0], 20))
            for video in random.permutation(VIDEOS)[: random.integers(15)]
        ]
        for _ in seeds
    ]
    halves = [
        (video, *np.array(counts, np.float32).view(np.uint32) >> 16)
        for one in lists
        for video, *counts in one
    ]
    ends = np.cumsum(list(map(len, lists)))

    videos, table, because = weigh_lists(
        np.array(halves, TOP_ENTRY), ends, seeds, weights, viewers, dirty_slots(random)
    )

    expected, pulls = defaultdict(lambda: defaultdict(float)), defaultdict(dict)
    for age, (source, weight, one) in enumerate(list(zip(seeds, weights, lists, strict=True))[::-1]):
        for video, shared, after, before in one:
            row, own = expected[video], viewers[source] + SHRINK
            measures = {
                "jaccard": shared / (own + viewers[video] - shared),
                "after": after / own,
                "before": before / own,
            }
            for name, value in measures.items():
                for fade in FADES:
                    row[f"{name}_{fade}"] += weight * fade**age * value
            row["after_lift"] += (
                weight * 0.8**age * (after + before) / np.sqrt(own * (viewers[video] + SHRINK))
            )
            row["lists"] += weight * 0.95**age
            row["co_views_with_last"] += shared * (age == 0)
            row["times_after_last"] += after * (age == 0)
            pulls[video][source] = weight * 0.8**age * (measures["jaccard"] + measures["after"])
    assert_same(as_dicts(videos, table, CO_VIEW_COLUMNS), expected)
    assert because.tolist() == [max(pulls[video], key=pulls[video].get) for video in videos]


@pytest.mark.parametrize("seed", SEEDS)
def test_trails_match_a_walk_over_plain_lists(seed):
    random = np.random.default_rng(seed)
    # Fewer viewers than any cap, so that the oracle need not choose among them.
    trails = {
        viewer: random.permutation(VIDEOS)[: random.integers(1, 40)].tolist() for viewer in range(seed * 3)
    }
    turns = random.permutation([viewer for viewer, trail in trails.items() for _ in trail]).tolist()
    unplayed = {viewer: iter(trail) for viewer, trail in trails.items()}
    log = [(viewer, next(unplayed[viewer])) for viewer in turns]
    recent = RecentViews(np.array([(*view, 0, True) for view in log], VIEW), VIDEOS)
    seeds = np.array(trails.get(1, [5])[:8][::-1], np.int32)  # someone's own order, so that they are in step
    weights = random.choice([1, 2.5], len(seeds)).astype(np.float32)

    videos, table = walk_trails(
        recent.lists, len(log), 0, seeds[::-1].copy(), weights[::-1].copy(), dirty_slots(random)
    )

    expected = defaultdict(lambda: defaultdict(float))
    for viewer, trail in trails.items():
        shared = [age for age, video in enumerate(seeds) if video in trail]
        if viewer == 0 or not shared:
            continue
        age, at = shared[0], trail.index(seeds[shared[0]])
        place = log.index((viewer, seeds[age]))
        fresh = 1 / sum(video == seeds[age] for _, video in log[place:])
        alike = sum(weights[one] * 0.8**one for one in shared) ** 2 / len(trail) ** 0.5 * 0.8**age
        close = sum(
            weights[one] * 0.9**one / (1 + ((trail.index(seeds[one]) - at) / (6 + one)) ** 2)
            for one in shared
        )
        agreeing = [
            theirs == own for theirs, own in zip(trail[:at][::-1], seeds[age + 1 : age + 4], strict=False)
        ]
        in_step = [*agreeing, False].index(False)
        for ahead, walked in ((True, trail[at + 1 :]), (False, trail[:at][::-1])):
            for step, video in enumerate(walked[:TRAIL_STEPS]):
                row = expected[video]
                row["next"] += alike * 0.4**step * ahead
                row["in_step"] += in_step * 0.4**step * 0.5**age * ahead
                row["after_last"] += fresh * 0.4**step * (ahead and age == 0)
                row["ahead" if ahead else "behind"] += alike / (2 + step)
                row["around"] += alike * 0.95**step
                row["lately"] += alike * fresh / (3 + step)
                row["today"] += close / (1 + (len(log) - place) / 1000) / (4 + step)
                row["close"] += close**2 * 0.95**step
                row["closest"] += close**4 / (2 + step) * (1 if ahead else 0.5)
                row["trails"] += 1
    assert_same(as_dicts(videos, table, TRAIL_COLUMNS), expected)


def test_trails_are_capped_at_the_most_alike():
    log = [(viewer, video) for viewer in range(1, 301) for video in (viewer % 10, 10 + viewer)]
    recent = RecentViews(np.array([(*view, 0, True) for view in log], VIEW), 400)
    seeds, weights = np.arange(10, dtype=np.int32), np.ones(10, np.float32)

    videos, _ = walk_trails(recent.lists, len(log), 0, seeds, weights, np.zeros(400, np.int32))

    assert len(videos) == TRAILS_KEPT
    assert set(videos % 10) == {6, 7, 8, 9}  # of viewers who share the four newest seeds


@pytest.mark.parametrize("seed", SEEDS)
def test_proposals_are_each_columns_best_allowed_positives(seed):
    random = np.random.default_rng(seed)
    videos = random.permutation(VIDEOS)[: seed * 5].astype(np.int32)
    table = random.integers(0, 6, (len(videos), 3)).astype(np.float32)
    quotas, allowed = np.array([4, 0, 100]), random.random(VIDEOS) < 0.7

    expected = []
    for column, quota in enumerate(quotas):
        rows = sorted(range(len(videos)), key=lambda row: -table[row, column])
        expected += [videos[row] for row in rows if table[row, column] > 0 and allowed[videos[row]]][:quota]
    assert sorted(propose(videos, table, quotas, allowed)) == sorted(expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_look_up_and_assign_rows_match_dicts(seed):
    random = np.random.default_rng(seed)
    videos, wanted = (random.permutation(VIDEOS)[: seed * 4].astype(np.int32) for _ in range(2))
    table = random.random((len(videos), 2), np.float32)
    rows = dict(zip(videos, table.tolist(), strict=True))

    found = look_up(videos, table, 2, wanted, dirty_slots(random))
    assert found.tolist() == [rows.get(video, [0, 0]) for video in wanted]
    both = np.concatenate([videos, wanted])
    assert assign_rows(both, dirty_slots(random)).tolist() == list(dict.fromkeys(both.tolist()))


@pytest.mark.parametrize("size", [0, 1, 500, 3000])
def test_latest_views_fade_by_their_number(size):
    random = np.random.default_rng(size)
    log = [(place, random.integers(VIDEOS), 0, random.random() < 0.9) for place in range(size)]
    recent = RecentViews(np.array(log, VIEW), VIDEOS)

    expected = defaultdict(lambda: defaultdict(float))
    for age, (_, video, _, in_order) in enumerate(log[::-1][:LATEST_VIEWS]):
        for half_life in LATEST_HALF_LIVES:
            expected[video][half_life] += in_order * 0.5 ** (age / half_life)
    found = count_latest(recent.views, dirty_slots(random))
    assert_same(as_dicts(*found, LATEST_HALF_LIVES), expected)
