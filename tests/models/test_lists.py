"""Tallies, stored lists, and the groups' lists."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix, random_array

from support.planted import allowing, dataset_of, stranger
from watchnext.live.tally import entries, look_up
from watchnext.models.groups import GroupPopular, GroupTopRated
from watchnext.models.lists import VideoLists, sum_lists
from watchnext.settings import Settings
from watchnext.training import lists
from watchnext.training.methods import groups


@pytest.mark.parametrize("stride", [1, 4096], ids=["dense keys", "colliding keys"])
@pytest.mark.parametrize("size", [0, 1, 8, 500])
def test_a_tally_matches_a_recount(size, stride):
    random = np.random.default_rng(size)
    keys, amounts = random.integers(0, 300, size, np.int32), random.random(size, np.float32)
    tally = sum_lists(
        np.array([0, size]), keys * stride, amounts, 300, np.zeros(1, np.int32), np.ones(1, np.float32)
    )
    expected = np.bincount(keys, amounts, 300)
    np.testing.assert_allclose(look_up(*tally, np.arange(300, dtype=np.int32) * stride), expected, rtol=1e-5)
    found, sums = entries(*tally)
    assert sorted(found) == sorted(set(keys * stride))
    np.testing.assert_allclose(sums, expected[found // stride], rtol=1e-5)


@pytest.mark.parametrize("density", [0.05, 1])
def test_summed_lists_match_dense_arithmetic(density):
    matrix = csr_matrix(random_array((9, 64), density=density, rng=0))
    chosen, weights = np.array([2, 7, 2, 4, 5], np.int32), np.array([1, 0.5, 2, 0, 3], np.float32)
    expected = weights @ matrix.toarray()[chosen]
    opinion = VideoLists(lists.list_arrays(matrix)).opinion(chosen, weights, allowing(64), 64)
    np.testing.assert_allclose(opinion.score(np.arange(64, dtype=np.int32)), expected, rtol=1e-5)
    assert list(opinion.proposals) == list(np.argsort(-expected)[: np.count_nonzero(expected)])


def test_a_groups_list_keeps_its_most_viewed_and_nothing_of_a_single_viewer(monkeypatch):
    monkeypatch.setattr(lists, "LIST_LENGTH", 2)
    seen = csr_matrix([[1, 1, 1, 1], [0, 1, 1, 1], [0, 1, 0, 1], [1, 1, 0, 0], [1, 0, 1, 0]])
    members = csr_matrix([[1, 1, 1, 0, 0], [0, 0, 0, 1, 1]])
    assert lists.most_viewed(members, seen).toarray().tolist() == [[0, 3, 0, 3], [2, 0, 0, 0]]


def test_a_small_group_stays_near_the_overall_popularity_and_a_large_one_departs():
    # 200 viewers watch video 0. The 3 of one group and the 60 of another watch video 1.
    members = {viewer: ["size:small" if viewer < 203 else "size:large"] for viewer in range(200, 263)}
    dataset = dataset_of(range(263), [0] * 200 + [1] * 63, groups=members | {0: ["size:one"]})
    method, rows = GroupPopular(groups.fit_popular(dataset, Settings()).arrays), np.arange(2, dtype=np.int32)
    small, large = (
        method.consider(stranger(groups=[label]), allowing(2), 2).score(rows)
        for label in ("size:small", "size:large")
    )
    np.testing.assert_allclose(small, [20 * 200 / 263 / 23, (3 + 20 * 63 / 263) / 23], rtol=1e-5)
    assert small[0] > small[1]
    assert large[0] < large[1]
    for labels in ([], ["size:one"], ["size:unheard of"]):
        assert method.consider(stranger(groups=labels), allowing(2), 2) is None


def test_two_five_star_votes_do_not_beat_many_good_ones():
    viewers, videos = [0, 1, *range(40), *range(40)], [0] * 2 + [1] * 40 + [2] * 40
    ratings = [5] * 2 + [5, 4] * 20 + [1, 2] * 20
    dataset = dataset_of(viewers, videos, ratings, groups={viewer: ["country:fr"] for viewer in range(40)})
    method = GroupTopRated(groups.fit_top_rated(dataset, Settings()).arrays)
    assert list(method.consider(stranger(groups=["country:fr"]), allowing(3), 3).proposals) == [1, 0, 2]
