"""Grouping viewers with k-means."""

from math import isqrt

import numpy as np
from scipy.sparse import csr_matrix, diags
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from watchnext.models.method import Arrays
from watchnext.settings import Settings
from watchnext.training.dataset import Dataset
from watchnext.training.directions import main_directions, unit_rows
from watchnext.training.fitted import Fitted
from watchnext.training.lists import list_arrays, most_viewed
from watchnext.training.views import view_matrix

DIRECTIONS, MOST_CLUSTERS, SAMPLED_VIEWERS = 32, 200, 30_000
VIEWERS_PER_CLUSTER = 25  # on average, at least
NO_CLUSTER = -1


def fit(dataset: Dataset, settings: Settings, previous: Fitted | None = None) -> Fitted:
    seen = view_matrix(dataset, dataset.weights > 0)
    wanted = min(isqrt(seen.shape[0]), 1 + seen.shape[0] // VIEWERS_PER_CLUSTER)
    arrays, cluster_of = cluster_viewers(seen, wanted)
    viewers = np.flatnonzero(cluster_of != NO_CLUSTER)
    members = csr_matrix(
        (np.ones(len(viewers)), (cluster_of[viewers], viewers)),
        shape=(len(arrays["centres"]), len(cluster_of)),
    )
    shares = diags(1 / np.maximum(members.getnnz(axis=1), 1)) @ most_viewed(members, seen)
    return Fitted(arrays | list_arrays(shares), facts={"clusters": members.shape[0]})


def cluster_viewers(seen: csr_matrix, wanted: int) -> tuple[Arrays, np.ndarray]:
    """The arrays for `nearest_cluster`, and each viewer's cluster."""
    with threadpool_limits(1):  # with more, the sums' order and so the clusters differ from run to run
        directions = main_directions(unit_rows(seen), DIRECTIONS)
        positions = normalize(seen @ directions)
        placed = np.flatnonzero(positions.any(axis=1))
        cluster_of, centres = np.full(len(positions), NO_CLUSTER), np.zeros((1, DIRECTIONS), np.float32)
        if len(placed):
            sample = positions[np.random.default_rng(0).permutation(placed)[:SAMPLED_VIEWERS]]
            count = min(wanted, MOST_CLUSTERS, len(np.unique(sample.round(2), axis=0)))
            centres = normalize(KMeans(count, max_iter=25, random_state=0).fit(sample).cluster_centers_)
            cluster_of[placed] = pairwise_distances_argmin(positions[placed], centres)
    return {"directions": directions, "centres": centres}, cluster_of
