"""Inner-product retrieval, and WALS's fold-in."""

import numpy as np
import pytest
import safetensors.numpy

from support.planted import TOPICS, VIDEOS, VIEWED_VIDEOS, allowing, dataset_of, planted, stranger
from watchnext.models.vectors import VectorIndex, inner_products
from watchnext.models.wals import Wals, fold_in
from watchnext.settings import Settings
from watchnext.training.methods import wals
from watchnext.training.vectors import EXACT_UP_TO, index_vectors

SIZE = EXACT_UP_TO + 3000


@pytest.fixture(scope="module")
def catalogue():
    random = np.random.default_rng(0)
    topics = random.normal(size=(100, 16))
    vectors = (random.choice(topics, SIZE) + random.normal(0, 0.5, (SIZE, 16))) * random.uniform(
        0.7, 1, (SIZE, 1)
    )
    vectors, queries = (
        vectors.astype(np.float32),
        (topics + random.normal(0, 0.5, (100, 16))).astype(np.float32),
    )
    arrays, facts = index_vectors(vectors, queries[:50])
    return VectorIndex(safetensors.numpy.load(safetensors.numpy.save(arrays))), facts, queries[50:]


@pytest.mark.parametrize("width", [1, 12, 67])
@pytest.mark.parametrize("count", [0, 40])
def test_inner_products_match_numpy(width, count):
    random = np.random.default_rng(width)
    vectors, query = (
        random.standard_normal((30, width), np.float32),
        random.standard_normal(width, np.float32),
    )
    rows = random.integers(0, 30, count, np.int32)
    np.testing.assert_allclose(inner_products(vectors, query, rows), vectors[rows] @ query, atol=1e-4)


def test_a_small_catalogue_is_searched_exactly():
    vectors = np.random.default_rng(0).standard_normal((200, 8), np.float32)
    arrays, facts = index_vectors(vectors, vectors[:5])
    assert facts == {"search": "exact", "recall": 1}
    ranked = np.argsort(-vectors @ vectors[0])
    opinion = VectorIndex(arrays).opinion(vectors[0], allowing(200, without=ranked[:3]), 10)
    assert list(opinion.proposals) == list(ranked[3:13])


@pytest.mark.parametrize("step", [1, 20], ids=["everything", "a twentieth"])
def test_the_index_finds_most_of_the_best_for_new_queries(catalogue, step):
    index, facts, queries = catalogue
    assert facts["search"] == "approximate"
    assert facts["recall"] >= 0.9
    rows, recalls = np.arange(0, SIZE, step), []
    for query in queries:
        proposals = index.opinion(query, allowing(SIZE, rows), 20).proposals
        assert len(set(proposals) & set(rows)) == 20
        recalls.append(np.isin(rows[np.argsort(-index.vectors[rows] @ query)[:20]], proposals).mean())
    assert np.mean(recalls) >= 0.9


def test_a_filters_bitmap_keeps_the_search_to_its_rows(catalogue):
    index, _, queries = catalogue
    rows, recalls = np.arange(3, SIZE, 40), []
    allowed = allowing(SIZE, rows)
    allowed.share, allowed.bitmap = 1 / 40, np.packbits(allowed.mask[allowed.numbers], bitorder="little")
    for query in queries:
        proposals = index.opinion(query, allowed, 5).proposals
        recalls.append(np.isin(rows[np.argsort(-index.vectors[rows] @ query)[:5]], proposals).mean())
    assert np.mean(recalls) >= 0.9
    assert set(index.opinion(queries[0], allowing(SIZE), 50).proposals) - set(rows)


def test_a_narrow_filter_is_searched_exactly(catalogue):
    index, _, queries = catalogue
    rows = np.arange(0, SIZE, 500)
    proposals = index.opinion(queries[0], allowing(SIZE, rows, narrow=True), 100).proposals
    assert list(proposals) == list(rows[np.argsort(-index.vectors[rows] @ queries[0])])


def test_fold_in_solves_the_full_least_squares_problem():
    factors = np.random.default_rng(0).standard_normal((150, wals.FACTORS), np.float32)
    watched, extra = np.array([3, 70, 71, 149]), np.array([30, 0, 5, 12], np.float32)
    weights = np.ones(150)
    weights[watched] += extra
    gram = factors.T @ (weights[:, None] * factors) + wals.REGULARISATION * np.eye(wals.FACTORS)
    expected = factors @ np.linalg.solve(gram, extra @ factors[watched])
    vectors = wals.whiten(factors)
    np.testing.assert_allclose(vectors @ fold_in(vectors[watched], extra), expected, atol=1e-4)


def test_stretches_end_at_a_viewers_latest_view(monkeypatch):
    monkeypatch.setattr(wals, "STRETCH", 2)
    dataset = dataset_of([0, 2, 0, 0, 2, 0], [0, 1, 2, 3, 4, 5], weights=[1, 1, 1, 0, 1, 1])
    assert [list(row.indices) for row in wals.stretch_matrix(dataset)] == [[2, 5], [0], [1, 4]]


def test_wals_follows_the_newest_views():
    method = Wals(wals.fit(planted("views"), Settings()).arrays)
    first, second = [0, 4, 8, 12, 16, 20], [1, 5, 9, 13, 17, 21]
    for watched, topic in ((first + second, 1), (second + first, 0)):
        opinion = method.consider(stranger(watched), allowing(VIDEOS, range(VIEWED_VIDEOS), watched), 5)
        assert set(opinion.proposals % TOPICS) == {topic}
