"""Matrix factorisation with biases, with the viewer solved afresh from their live history.

A video's vector is (1, factors, bias) and a viewer's (bias, factors, 1), so their product is the stars.
"""

from math import log1p, sqrt

import numpy as np

from watchnext.models.method import Allowed, Arrays, Opinion, Taste
from watchnext.models.stars import Stars, stars_of_views
from watchnext.models.vectors import VectorIndex


class MatrixFactorisation:
    def __init__(self, arrays: Arrays) -> None:
        self._index = VectorIndex(arrays)
        self._variances = arrays["variances"]  # of each entry of each video's vector
        # What is expected of a viewer from which videos they watched and how many, and how firmly.
        self._pulls, (self._base, self._per_log_view) = arrays["pulls"], arrays["prior"]
        self._precision = arrays["precision"]
        # One of these three, by what was learned.
        self._scale = Stars(*arrays["scale"].tolist()) if "scale" in arrays else None
        self._offsets = arrays.get("offsets")  # a live history has no watched fractions, so theirs is kept
        self._unwatched = arrays.get("unwatched")  # the equations of a random video with the fewest stars

    def consider(self, taste: Taste, allowed: Allowed, count: int) -> Opinion | None:
        return self._index.opinion(self.fold_in(taste), allowed, count) if len(taste.videos) else None

    def fold_in(self, taste: Taste) -> np.ndarray:
        views = len(taste.videos)
        pull = np.full(views, 1 / sqrt(views), np.float32) @ self._pulls.take(taste.videos, axis=0)
        viewer = np.ones(len(pull) + 1, np.float32)
        viewer[:-1] = expected = self._base + log1p(views) * self._per_log_view + pull
        if self._offsets is not None:
            if 0 <= taste.viewer < len(self._offsets):
                viewer[:-1] += self._offsets[taste.viewer]
            return viewer
        if self._scale:
            rated = ~np.isnan(taste.ratings)
            if not rated.any():
                return viewer
            equations = self._equations(taste.videos[rated], self._scale.to_stars(taste.ratings[rated]))
        else:
            assert self._unwatched is not None
            equations = self._equations(taste.videos, stars_of_views(taste.weights)) + views * self._unwatched
        viewer[:-1] = np.linalg.solve(
            equations[:, :-1] + self._precision, equations[:, -1] + self._precision @ expected
        )
        return viewer

    def _equations(self, videos: np.ndarray, stars: np.ndarray) -> np.ndarray:
        return normal_equations(
            self._index.vectors.take(videos, axis=0), self._variances.take(videos, axis=0), stars
        )

    @staticmethod
    def forget(arrays: Arrays, viewers: np.ndarray) -> Arrays:
        if "offsets" not in arrays:
            return arrays
        erased = np.isin(np.arange(len(arrays["offsets"])), viewers)
        return arrays | {"offsets": np.where(erased[:, None], 0, arrays["offsets"])}


def normal_equations(vectors: np.ndarray, variances: np.ndarray, stars: np.ndarray) -> np.ndarray:
    """Of one viewer, with the right-hand side as the last column. Overwrites `vectors`."""
    vectors[:, -1] = stars - vectors[:, -1]
    equations = (vectors.T @ vectors)[:-1]
    equations.flat[:: len(equations) + 2] += np.ones(len(stars), np.float32) @ variances
    return equations
