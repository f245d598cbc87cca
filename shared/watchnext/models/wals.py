"""Weighted alternating least squares, with the viewer solved afresh from their latest views."""

import numpy as np
from scipy.linalg.lapack import sgesv

from watchnext.models.impersonal import Impersonal
from watchnext.models.method import Allowed, Arrays, Opinion, Taste
from watchnext.models.recent import Recent
from watchnext.models.vectors import VectorIndex

RECENT = Recent(count=16, decay=0.7)
CONFIDENCE = 30.0


def fold_in(vectors: np.ndarray, confidences: np.ndarray) -> np.ndarray:
    """The least-squares viewer who has watched the videos with these vectors and no others.

    Vectors are stored whitened, so the catalogue's share of the normal equations is the identity,
    and what is left has one unknown for each view.
    """
    system = confidences[:, None] * (vectors @ vectors.T)
    system.flat[:: len(system) + 1] += 1
    return sgesv(system, confidences)[2] @ vectors  # numpy's wrapper takes longer than the solving


class Wals(Impersonal):
    def __init__(self, arrays: Arrays) -> None:
        self._index = VectorIndex(arrays)

    def consider(self, taste: Taste, allowed: Allowed, count: int) -> Opinion | None:
        videos, weights = RECENT(taste)
        if not len(videos):
            return None
        viewer = fold_in(self._index.vectors.take(videos, axis=0), CONFIDENCE * weights)
        return self._index.opinion(viewer, allowed, count) if viewer.any() else None
