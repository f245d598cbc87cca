"""The few directions along which histories differ most."""

import numpy as np
from scipy.sparse import csr_matrix, diags
from sklearn.utils.extmath import randomized_svd


def unit_rows(matrix: csr_matrix) -> csr_matrix:
    lengths = np.sqrt(np.asarray(matrix.power(2).sum(axis=1)).ravel())
    return diags(1 / np.where(lengths > 0, lengths, 1)) @ matrix


def main_directions(matrix: csr_matrix, most: int) -> np.ndarray:
    """A row for each column of the matrix, so that `matrix @ directions` sums it up in `most` numbers."""
    rank = min(most, *matrix.shape)
    directions = np.zeros((matrix.shape[1], most), np.float32)
    if matrix.nnz:
        directions[:, :rank] = randomized_svd(matrix, rank, n_iter=3, random_state=0)[2].T
    return directions
