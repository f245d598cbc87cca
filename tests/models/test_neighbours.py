"""Similarities against dense arithmetic, and the methods that stand on them."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix

from support.planted import TOPICS, VIDEOS, VIEWED_VIDEOS, VIEWERS, allowing, dataset_of, planted, stranger
from watchnext.models.item_knn import ItemKnn
from watchnext.models.user_knn import UserKnn, overlaps
from watchnext.settings import Settings
from watchnext.training import neighbours
from watchnext.training.methods import item_knn, user_knn
from watchnext.training.targets import choose_target
from watchnext.training.views import views_since


def random_views(seed, rated):
    random = np.random.default_rng(seed)
    viewers, videos = np.nonzero(random.random((17, 23)) < 0.4)
    ratings = random.integers(1, 6, len(viewers)) if rated else np.nan
    return dataset_of(viewers, videos, ratings, weights=random.uniform(0.5, 2, len(viewers)), shape=(18, 25))


def dense(dataset, among, values):
    matrix = np.zeros((len(dataset.user_ids), len(dataset.video_ids)))
    matrix[dataset.viewers, dataset.videos] = values
    return matrix if among == "viewers" else matrix.T


def dense_similarities(dataset, among, measure):
    matrix = dense(dataset, among, dataset.weights)
    if measure == "correlation" and not np.isnan(dataset.ratings).all():
        matrix = np.ma.masked_equal(dense(dataset, among, dataset.ratings), 0)
        matrix = (matrix - matrix.mean(axis=1, keepdims=True)).filled(0)
    elif measure == "correlation":
        matrix -= matrix.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(matrix, axis=1)
    similar = matrix @ matrix.T / (np.outer(norms, norms) + neighbours.SHRINKAGE)
    np.fill_diagonal(similar, 0)
    return np.maximum(similar, 0)


@pytest.mark.parametrize("rated", [True, False])
@pytest.mark.parametrize("measure", ["cosine", "correlation"])
@pytest.mark.parametrize("among", ["viewers", "videos"])
@pytest.mark.parametrize("count", [3, 100])
def test_nearest_matches_dense_arithmetic(among, measure, rated, count):
    dataset = random_views(count, rated)
    expected = dense_similarities(dataset, among, measure)
    expected[expected < np.sort(expected)[:, -count:][:, :1]] = 0
    found = neighbours.nearest(neighbours.similarity(dataset, among, measure, choose_target(dataset)), count)
    np.testing.assert_allclose(found.toarray(), expected, atol=1e-4)


@pytest.mark.parametrize("measure", ["cosine", "correlation"])
@pytest.mark.parametrize("count", [2, 100])
def test_weighted_averages_match_dense_arithmetic(measure, count):
    dataset = random_views(1, rated=True)
    similar, ratings = (
        dense_similarities(dataset, "videos", measure),
        dense(dataset, "videos", dataset.ratings),
    )
    rows, columns = np.nonzero(np.ones_like(ratings))
    expected = []
    for row, column in zip(rows, columns, strict=True):
        voters = sorted(np.flatnonzero(ratings[:, column]), key=lambda voter: -similar[row, voter])[:count]
        votes = similar[row, voters]
        expected.append(votes @ ratings[voters, column] / (votes.sum() + neighbours.BASELINE_VOTE))
    between = neighbours.similarity(dataset, "videos", measure, choose_target(dataset))
    by_column = csr_matrix(ratings.T, dtype=np.float32)
    by_column = (by_column.indptr.astype(np.int64), by_column.indices, by_column.data)
    found = neighbours.weighted_averages(between, by_column, rows.copy(), columns.astype(np.int32), count)
    np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize(("first", "last"), [(0, 18), (5, 11), (7, 7), (17, 18)])
def test_overlaps_match_dense_arithmetic(first, last):
    dataset = random_views(2, rated=False)
    matrix = dense(dataset, "videos", dataset.weights).astype(np.float32)
    videos, weights = np.array([3, 24, 9, 3], np.int32), np.array([1, 2, -0.5, 0.25], np.float32)
    sparse = csr_matrix(matrix)
    found = overlaps(sparse.indptr, sparse.indices, sparse.data, videos, weights, first, last)
    np.testing.assert_allclose(found, weights @ matrix[videos, first:last], atol=1e-5)


def test_views_since_matches_a_recount():
    viewers = np.random.default_rng(0).integers(0, 9, 60)
    assert list(views_since(viewers)) == [
        sum(viewers[at + 1 :] == viewer) for at, viewer in enumerate(viewers)
    ]


def test_only_a_viewers_latest_views_are_paired(monkeypatch):
    monkeypatch.setattr(neighbours, "COLUMN_LENGTH", 3)
    method = ItemKnn(item_knn.fit(dataset_of([0] * 5, range(5)), Settings()).arrays)
    assert set(method.consider(stranger([4]), allowing(5), 5).proposals) == {2, 3}
    assert method.consider(stranger([0]), allowing(5), 5) is None


@pytest.mark.parametrize("signal", ["ratings", "views"])
@pytest.mark.parametrize("measure", ["cosine", "correlation"])
@pytest.mark.parametrize("shortlist", [VIEWERS, 30])
def test_user_neighbours_find_the_topic_with_and_without_clusters(monkeypatch, signal, measure, shortlist):
    monkeypatch.setattr(user_knn, "SHORTLIST", shortlist)
    monkeypatch.setattr(user_knn, "CLUSTER_SIZE", VIEWERS // TOPICS)
    fitted = user_knn.fit(planted(signal), Settings(knn_similarity=measure))
    assert fitted.facts["shortlists"] == (1 if shortlist == VIEWERS else TOPICS)
    assert np.diff(fitted.arrays["cluster_starts"]).max() <= shortlist
    method = UserKnn(UserKnn.forget(fitted.arrays, np.arange(0, VIEWERS, 7)))
    for topic in range(TOPICS):
        watched = [topic + 1, *range(topic, 24, TOPICS)]
        taste = stranger(watched, [2] + [9] * 6 if signal == "ratings" else np.nan)
        opinion = method.consider(taste, allowing(VIDEOS, range(VIEWED_VIDEOS), watched), 5)
        assert list(opinion.proposals % TOPICS) == [topic] * 5


def test_a_forgotten_history_is_gone_from_user_neighbours():
    arrays = user_knn.fit(dataset_of([0, 0, 1, 1, 2, 2], [0, 1, 0, 2, 0, 3]), Settings()).arrays
    left = UserKnn.forget(arrays, np.array([1]))
    assert 1 not in left["viewers"]
    assert 2 not in left["list_videos"]
    for stored, expected in ((arrays, {1, 2, 3}), (left, {1, 3})):
        assert set(UserKnn(stored).consider(stranger([0]), allowing(4, without=[0]), 4).proposals) == expected
