"""Storing the histories among which a live viewer's neighbours are found."""

from functools import partial

import numpy as np
from scipy.sparse import csr_matrix

from watchnext.models.method import Arrays
from watchnext.settings import Settings
from watchnext.training.dataset import Dataset
from watchnext.training.fitted import Fitted
from watchnext.training.lists import list_arrays, row_of_entries
from watchnext.training.methods.clusters import cluster_viewers
from watchnext.training.neighbours import compared_values, predict_ratings, shifts_and_norms
from watchnext.training.targets import choose_target
from watchnext.training.views import view_matrix, views_since

HISTORY = 100
SHORTLIST = 20_000  # viewers that one request may be compared with; beyond it, they are clustered
CLUSTER_SIZE = 5_000
NORM_SHRINKAGE = 6.0  # so that a viewer of one video is not everyone's nearest neighbour


def fit(dataset: Dataset, settings: Settings, previous: Fitted | None = None) -> Fitted:
    target, measure = previous.checkpoint if previous else choose_target(dataset), settings.knn_similarity
    # Each cell holds its view's position in the log, from 1.
    stored = np.flatnonzero(views_since(dataset.viewers) < HISTORY)
    shape = (len(dataset.user_ids), len(dataset.video_ids))
    positions = csr_matrix((stored + 1, (dataset.viewers[stored], dataset.videos[stored])), shape)
    arrays = _shortlists(dataset, positions.max(axis=1).toarray().ravel())
    positions = positions[arrays["viewers"]]

    def histories(values: np.ndarray) -> csr_matrix:
        return csr_matrix((values[positions.data - 1], positions.indices, positions.indptr), positions.shape)

    compared = histories(compared_values(dataset, "viewers", measure, target).astype(np.float32))
    shifts, norms = shifts_and_norms(compared, measure)
    norms += NORM_SHRINKAGE
    correlation = measure == "correlation"
    arrays |= list_arrays(histories(dataset.weights)) | {
        "compared": compared.data / norms[row_of_entries(compared)],
        "shifts": shifts / norms,
        "measure": np.array([correlation and target.kind == "ratings", correlation]),
    }
    predict = (
        partial(predict_ratings, dataset, "viewers", measure, target) if target.kind == "ratings" else None
    )
    facts: dict[str, float | str] = {"shortlists": len(arrays["cluster_starts"]) - 1}
    return Fitted(arrays, facts=facts, predict_ratings=predict, checkpoint=target)


def _shortlists(dataset: Dataset, latest_views: np.ndarray) -> Arrays:
    """The viewers to store, in order of cluster: the most recently active of each."""
    viewers = np.argsort(-latest_views, kind="stable")[: np.count_nonzero(latest_views)].astype(np.int32)
    if len(viewers) <= SHORTLIST:
        return {"viewers": viewers, "cluster_starts": np.array([0, len(viewers)])}
    arrays, cluster_of = cluster_viewers(
        view_matrix(dataset, dataset.weights > 0), len(viewers) // CLUSTER_SIZE
    )
    clusters = cluster_of[viewers]
    lists = [viewers[clusters == cluster][:SHORTLIST] for cluster in range(len(arrays["centres"]))]
    return arrays | {"viewers": np.concatenate(lists), "cluster_starts": np.cumsum([0, *map(len, lists)])}
