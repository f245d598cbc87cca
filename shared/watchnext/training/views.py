"""A data set's views in the shapes that several methods need."""

import numpy as np
from scipy.sparse import csr_matrix

from watchnext.training.dataset import Dataset


def views_since(viewers: np.ndarray) -> np.ndarray:
    """For each of these views in time order, how many more its viewer has made since."""
    order = np.argsort(viewers, kind="stable")
    since = np.empty(len(viewers), np.int32)
    since[order] = np.cumsum(np.bincount(viewers))[viewers[order]] - 1 - np.arange(len(viewers))
    return since


def view_matrix(dataset: Dataset, values: np.ndarray) -> csr_matrix:
    """Viewers × videos, from a value for each view. Views whose value is 0 are left out."""
    kept = values != 0
    return csr_matrix(
        (values[kept].astype(np.float32), (dataset.viewers[kept], dataset.videos[kept])),
        shape=(len(dataset.user_ids), len(dataset.video_ids)),
    )


def shrunk_means(rows: np.ndarray, values: np.ndarray, size: int, prior_count: float) -> np.ndarray:
    """The mean value of each of `size` rows, as if each also had `prior_count` zeros."""
    return np.bincount(rows, values, size) / (np.bincount(rows, minlength=size) + prior_count)
