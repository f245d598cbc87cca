"""Making the arrays that `VideoLists` reads."""

import numpy as np
from scipy.sparse import csr_matrix

from watchnext.models.method import Arrays

LIST_LENGTH = 500
FEWEST_VIEWERS = 2  # behind an entry of a group's list, so that none gives one viewer away


def list_arrays(lists: csr_matrix) -> Arrays:
    """From a matrix with a row for each list and a column for each video."""
    return {
        "list_starts": lists.indptr.astype(np.int64),
        "list_videos": lists.indices.astype(np.int32),
        "list_values": lists.data.astype(np.float32),
        "catalogue_size": np.array([lists.shape[1]]),
    }


def most_viewed(members: csr_matrix, seen: csr_matrix) -> csr_matrix:
    """Groups × videos: how many members have seen each of the group's most seen videos.

    `members` is groups × viewers and `seen` is viewers × videos, both of ones.
    """
    counts = (members @ seen).tocsr()
    counts.sort_indices()
    groups = row_of_entries(counts)
    ranks = np.empty(counts.nnz, np.int64)
    ranks[np.lexsort((-counts.data, groups))] = np.arange(counts.nnz) - counts.indptr[groups]
    counts.data[(ranks >= LIST_LENGTH) | (counts.data < FEWEST_VIEWERS)] = 0
    counts.eliminate_zeros()
    return counts


def row_of_entries(matrix: csr_matrix) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
