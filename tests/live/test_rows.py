from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest

from watchnext.live import rows
from watchnext.live.rows import Chunks, Counter, Views, fold_row, pair_chunks, refresh_rows


def recount(histories, only=None):
    """video -> other video -> [co-views, after, before], from (videos, in_order) for each viewer."""
    counts = defaultdict(lambda: defaultdict(lambda: [0, 0, 0]))
    for videos, in_order in histories:
        for later in range(min(len(videos), rows.PAIR_NONE_FROM)):
            for earlier in range(0 if later < rows.PAIR_ALL_UP_TO else later - rows.PAIR_WINDOW, later):
                first, second = videos[earlier], videos[later]
                if only is None or first in only or second in only:
                    near = in_order[earlier] and in_order[later] and later - earlier <= rows.NEAR_STEPS
                    for one, other, side in ((first, second, rows.AFTER), (second, first, rows.BEFORE)):
                        counts[one][other][rows.CO_VIEWS] += 1
                        counts[one][other][side] += near * (rows.NEAR_UNIT // (later - earlier))
    return counts


class Table:
    def __init__(self, video_count):
        self.counter, self.rows = Counter.for_videos(video_count), defaultdict(bytes)

    def pair(self, histories, old_counts, sign=1):
        views = Views(
            np.array([video for videos, _ in histories for video in videos], np.int32),
            np.array([one for _, in_order in histories for one in in_order], bool),
            np.cumsum([0, *(len(videos) for videos, _ in histories)]),
            np.array(old_counts, np.int64),
            np.full(len(histories), sign),
        )
        chunks = pair_chunks(views, self.counter, shards=3)
        assert (np.diff(chunks.videos % 3) >= 0).all()
        for video, chunk in zip(chunks.videos.tolist(), chunks.pieces(), strict=True):
            self.rows[video] += chunk

    def grow(self, histories, sizes_by_step):
        for old, new in pairwise([[0] * len(histories), *sizes_by_step]):
            self.pair(
                [(videos[:n], order[:n]) for (videos, order), n in zip(histories, new, strict=True)], old
            )

    def refresh(self, video, viewers, cap=4096):
        row = np.frombuffer(self.rows[video], np.uint8).copy()
        stored = Chunks(np.array([video], np.int32), np.array([len(row)]), row)
        folded, top = refresh_rows(stored, viewers, cap, self.counter)
        self.rows[video] = folded.data.tobytes()
        return top.data.view(rows.TOP_ENTRY)

    def counts(self, video):
        videos, counts = fold_row(self.rows[video], self.counter)
        assert not any(part.any() for part in self.counter[:3]), "the counter must be left empty"
        return dict(zip(videos.tolist(), counts.tolist(), strict=True))


def random_histories(rng, viewers, videos, longest):
    sizes = rng.integers(longest + 1, size=viewers)
    return [
        (rng.choice(videos, size, replace=False).tolist(), (rng.random(size) < 0.8).tolist())
        for size in sizes
    ]


def viewer_counts(histories, video_count):
    # A strided column, as a mirror passes it.
    counts = np.bincount([video for videos, _ in histories for video in videos], minlength=video_count)
    return np.stack([counts, counts], 1).astype(float)[:, 0]


@pytest.mark.parametrize("seed", range(10))
def test_rows_equal_a_recount_however_the_views_are_batched(seed):
    rng = np.random.default_rng(seed)
    videos = rng.choice(20_000, 40, replace=False).tolist()  # far apart, for long varints
    histories, table = random_histories(rng, 150, videos, 25), Table(20_000)
    cuts = np.array([[*np.sort(rng.integers(len(seen) + 1, size=3)), len(seen)] for seen, _ in histories])
    table.grow(histories, cuts.T.tolist())
    expected = recount(histories)
    assert all(table.counts(video) == expected[video] for video in videos)
    for video in videos:
        table.refresh(video, viewer_counts(histories, 20_000))
        assert table.counts(video) == expected[video]


def test_a_heavy_viewer_pairs_within_a_window_then_not_at_all_and_can_be_erased():
    videos = np.random.default_rng(0).permutation(10_100).tolist()
    history, table = (videos, [True] * len(videos)), Table(len(videos))
    table.grow([history], [[size] for size in (999, 1000, 1001, 1030, 9999, 10_000, 10_001, 10_100)])
    edges = {videos[at] for at in (0, 949, 950, 951, 979, 980, 999, 1000, 1001, 9949, 9999, 10_000, 10_099)}
    expected = recount([history], only=edges)
    assert all(table.counts(video) == expected[video] for video in edges)
    assert [len(table.counts(videos[at])) for at in (0, 5000, 10_000)] == [999, 100, 0]
    table.pair([history], [0], sign=-1)
    assert not any(table.counts(video) for video in videos[::7])


@pytest.mark.parametrize("seed", range(5))
def test_an_erasure_leaves_the_counts_of_the_other_viewers(seed):
    histories, table = random_histories(np.random.default_rng(seed), 20, 30, 20), Table(30)
    table.pair(histories, [0] * 20)
    for video in range(15):
        table.refresh(video, viewer_counts(histories, 30))
    table.pair(histories[:12], [0] * 12, sign=-1)
    expected = recount(histories[12:])
    assert all(table.counts(video) == expected[video] for video in range(30))


def test_a_row_past_its_cap_keeps_its_strongest_and_never_goes_negative():
    histories, table = random_histories(np.random.default_rng(1), 200, 100, 30), Table(100)
    table.pair(histories, [0] * 200)
    whole = table.counts(0)
    table.refresh(0, viewer_counts(histories, 100), cap=16)
    strength = {video: both * rows.NEAR_UNIT + 2 * sum(near) for video, (both, *near) in whole.items()}
    strongest = sorted(whole, key=lambda video: (strength[video], video))[-14:]
    assert table.counts(0) == {video: whole[video] for video in strongest}
    table.pair(histories, [0] * 200, sign=-1)
    assert table.counts(0) == {}


@pytest.mark.parametrize("seed", range(3))
def test_a_top_list_is_the_best_by_each_of_the_three_counts(seed):
    histories, table = random_histories(np.random.default_rng(seed), 200, 200, 40), Table(200)
    table.pair(histories, [0] * 200)
    viewers, counts = viewer_counts(histories, 200), recount(histories)[0]
    scores = (
        {
            video: one[0] / (viewers[0] + viewers[video] - one[0] + rows.SHRINK)
            for video, one in counts.items()
        },
        *({video: one[side] for video, one in counts.items() if one[side]} for side in (1, 2)),
    )
    best = set()
    for score, size in zip(scores, rows.TOP_SIZES, strict=True):
        best.update(video for _, video in sorted((-value, video) for video, value in score.items())[:size])
    top = table.refresh(0, viewers)
    assert sorted(top["video"].tolist()) == sorted(best)
    for video, *halves in top.tolist():
        stored = (np.array(halves, np.uint32) << 16).view(np.float32) * [1, rows.NEAR_UNIT, rows.NEAR_UNIT]
        assert stored == pytest.approx(counts[video], rel=0.01)
