"""One side, viewers or videos, of a factorisation fitted by variational Bayes.

Each row is a bias and some factors, with a variance for each. Its prior mean is a linear function of
whom or what it shares views with, and the priors and the noise are learned too: little is left to tune.
"""

import numpy as np
from scipy.sparse import csr_matrix

from watchnext.training.directions import main_directions, unit_rows

FACTORS, DIRECTIONS = 10, 40
WIDTH = FACTORS + 1
FIRST_SPREAD = 0.4
RIDGE = 0.3
PRIOR_ROWS = 5  # the prior's covariance starts as if from this many rows with the first spread
ROWS_AT_ONCE = 32_768


class Side:
    def __init__(self, matrices: list[csr_matrix], unwatched: np.ndarray, seed: int) -> None:
        """Matrices have this side's rows: 1 for each view, 1 for each view with stars, and those stars.

        Besides, every pair counts as unwatched, with the product of its two rows' `unwatched` as its weight.
        """
        views, self._counted, self._stars = matrices
        self.unwatched = unwatched.astype(np.float32)
        histories = unit_rows(views)
        self.directions = main_directions(histories, DIRECTIONS)
        lengths = np.diff(views.indptr).astype(np.float32)
        self._features = np.column_stack(
            [np.ones_like(lengths), np.log1p(lengths), histories @ self.directions]
        )
        self.informed = (np.diff(self._counted.indptr) > 0) | (unwatched > 0)
        self.means = (
            np.random.default_rng(seed).normal(0, FIRST_SPREAD, (len(lengths), WIDTH)).astype(np.float32)
        )
        self.variances = np.zeros_like(self.means)
        self.weights, self.precision = np.zeros((DIRECTIONS + 2, WIDTH)), np.eye(WIDTH) / FIRST_SPREAD**2

    def learned(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = np.flatnonzero(self.informed)
        return rows, self.means[rows], self.variances[rows]

    def resume(self, rows: np.ndarray, means: np.ndarray, variances: np.ndarray) -> None:
        """Start from what an earlier fit had `learned`, and the other rows from its average."""
        self.means[:], self.variances[:] = means.mean(axis=0), means.var(axis=0) + variances.mean(axis=0)
        self.means[rows], self.variances[rows] = means, variances

    def expected(self) -> np.ndarray:
        return self._features @ self.weights.astype(np.float32)

    def learn_prior(self) -> None:
        features, means = self._features[self.informed].astype(np.float64), self.means[self.informed]
        ridge = np.diag([1e-3, 1.0] + [RIDGE] * DIRECTIONS)
        self.weights = np.linalg.solve(features.T @ features + ridge, features.T @ means)
        errors = means - features @ self.weights
        spread = self.variances[self.informed].sum(axis=0, dtype=np.float64) + PRIOR_ROWS * FIRST_SPREAD**2
        self.precision = np.linalg.inv((errors.T @ errors + np.diag(spread)) / (len(means) + PRIOR_ROWS))

    def vectors(self) -> np.ndarray:
        """As the other side sees the rows: (1, factors, bias)."""
        return np.column_stack([np.ones_like(self.means[:, 0]), self.means[:, 1:], self.means[:, 0]])

    def vector_variances(self) -> np.ndarray:
        """Of all but the last entry of `vectors`."""
        return np.column_stack([np.zeros_like(self.means[:, 0]), self.variances[:, 1:]])

    def solve(self, other: "Side", noise: float, unwatched_stars: float) -> float:
        """Update every row. Returns the expected squared error, less the sum of squared stars."""
        vectors = other.vectors()
        moments = vectors[:, :, None] * vectors[:, None, :]
        diagonal = np.arange(1, WIDTH + 1)
        moments[:, diagonal, diagonal] += np.roll(other.variances, -1, axis=1)
        moments = moments.reshape(len(vectors), -1)
        unwatched_moments = other.unwatched @ moments
        unwatched_sum = unwatched_stars * (other.unwatched @ vectors)
        self.means = self.expected()
        self.variances[:] = np.diag(np.linalg.inv(self.precision))
        informed, error = np.flatnonzero(self.informed), 0.0
        for rows in np.split(informed, range(ROWS_AT_ONCE, len(informed), ROWS_AT_ONCE)):
            share = self.unwatched[rows, None]
            squares = self._counted[rows] @ moments + share * unwatched_moments
            squares = squares.reshape(-1, WIDTH + 1, WIDTH + 1)
            sums = self._stars[rows] @ vectors + share * unwatched_sum
            left, right = squares[:, :-1, :-1], sums[:, :-1] - squares[:, :-1, -1]
            covariances = np.linalg.inv(left / noise + self.precision)
            means = np.einsum("rij,rj->ri", covariances, right / noise + self.means[rows] @ self.precision)
            self.means[rows], self.variances[rows] = means, np.einsum("rii->ri", covariances)
            error += (squares[:, -1, -1] - 2 * sums[:, -1]).sum(dtype=np.float64)
            error += np.vdot(np.einsum("rij,rj->ri", left, means) - 2 * right, means)
            error += np.einsum("rij,rij->", left, covariances)
        return error
