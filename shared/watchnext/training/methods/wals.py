"""Fitting WALS with implicit."""

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.linalg import solve_triangular
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from watchnext.models.wals import CONFIDENCE, fold_in
from watchnext.settings import Settings
from watchnext.training.dataset import Dataset
from watchnext.training.fitted import Fitted
from watchnext.training.vectors import EXACT_UP_TO, MOST_QUERIES, index_vectors
from watchnext.training.views import views_since

FACTORS, REGULARISATION, VIEW_CONFIDENCE = 64, 100.0, 30.0
ITERATIONS, RESUMED_ITERATIONS = 8, 4
STRETCH = 16


def fit(dataset: Dataset, settings: Settings, previous: Fitted | None = None) -> Fitted:
    random = np.random.default_rng(0)
    stretches = stretch_matrix(dataset)
    factors = random.standard_normal((stretches.shape[1], FACTORS), np.float32) * np.float32(0.01)
    if previous:
        known = np.flatnonzero(previous.checkpoint.any(axis=1))
        factors[known] = previous.checkpoint[known]
    with threadpool_limits(1, "blas"):  # implicit runs its own threads
        model = AlternatingLeastSquares(
            FACTORS, REGULARISATION, iterations=RESUMED_ITERATIONS if previous else ITERATIONS
        )
        model.user_factors, model.item_factors = np.zeros((stretches.shape[0], FACTORS), np.float32), factors
        model.fit(stretches, show_progress=False)
        vectors = whiten(model.item_factors)
    rows = random.permutation(stretches.shape[0])[:MOST_QUERIES] if len(vectors) > EXACT_UP_TO else ()
    sample = (stretches[row].indices for row in rows)
    queries = [fold_in(vectors[videos], np.full(len(videos), CONFIDENCE / 2)) for videos in sample]
    arrays, facts = index_vectors(vectors, np.reshape(queries, (-1, FACTORS)))
    return Fitted(arrays, facts=facts, checkpoint=model.item_factors)


def stretch_matrix(dataset: Dataset) -> csr_matrix:
    """Confidences, with a row for each stretch of consecutive views by one viewer.

    Whole histories would teach which videos share an audience; stretches teach which are watched together.
    """
    kept = dataset.weights > 0
    viewers = dataset.viewers[kept]
    stretches_of = -(-np.bincount(viewers) // STRETCH)
    rows = (np.cumsum(stretches_of) - stretches_of)[viewers] + views_since(viewers) // STRETCH
    return csr_matrix(
        (1 + VIEW_CONFIDENCE * dataset.weights[kept], (rows, dataset.videos[kept])),
        shape=(stretches_of.sum(), len(dataset.video_ids)),
    )


def whiten(factors: np.ndarray) -> np.ndarray:
    """The same model, in the basis in which the regularised Gram matrix of the videos is the identity."""
    root = np.linalg.cholesky(factors.T @ factors + REGULARISATION * np.eye(FACTORS))
    return factors @ solve_triangular(root, np.eye(FACTORS), lower=True).T.astype(np.float32)
