"""Finding the videos whose vectors have the highest inner product with a query."""

from functools import partial
from typing import Any

import numpy as np
from numba import njit

from watchnext.models.method import Allowed, Arrays, Opinion

# The index ranks roughly and does not know what the viewer has seen, so it is asked for more than is wanted.
SHORTLIST_EXTRA = 60
MOST_FILTER_WIDENING = 16  # a filter leaves fewer videos in each cell, so more cells are searched
WIDENINGS = (1, 8)


# Not BLAS, which wakes a thread pool for each request. Reordering the sum lets it vectorise.
@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def inner_products(vectors: np.ndarray, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
    products = np.empty(len(rows), np.float32)
    for place in range(len(rows)):
        row, total = np.uint32(rows[place]), np.float32(0)
        for axis in range(len(query)):
            total += vectors[row, axis] * query[axis]
        products[place] = total
    return products


def padded(vectors: np.ndarray) -> np.ndarray:
    """To a multiple of 16 columns, for which faiss is several times quicker."""
    wider = np.zeros((len(vectors), -(-vectors.shape[1] // 16) * 16), np.float32)
    wider[:, : vectors.shape[1]] = vectors
    return wider


class VectorIndex:
    def __init__(self, arrays: Arrays) -> None:
        self.vectors = arrays["vectors"]
        self._every_row = np.arange(len(self.vectors), dtype=np.int32)
        self._approximate = _Approximate(arrays) if "vectors_index" in arrays else None

    def opinion(self, query: np.ndarray, allowed: Allowed, count: int) -> Opinion:
        score = partial(inner_products, self.vectors, query)
        if not count:
            return Opinion(self._every_row[:0], score)
        if allowed.narrow_rows is not None:
            return Opinion(allowed.best(score(allowed.narrow_rows), count, allowed.narrow_rows), score)
        if not self._approximate:
            return Opinion(allowed.best(score(self._every_row), count), score)
        found = self._approximate.shortlist(query, allowed, count)
        scores = np.concatenate([self._approximate.score_usual(query), score(found)])
        return Opinion(allowed.best(scores, count, np.concatenate([self._approximate.usual, found])), score)


class _Approximate:
    def __init__(self, arrays: Arrays) -> None:
        import faiss  # slow to load, and small catalogues never need it

        self._index = faiss.deserialize_index(arrays["vectors_index"])
        self._search = faiss.SearchParametersIVF()
        self._selector: Any = faiss.IDSelectorBitmap  # its stubs lack the form that takes an array
        self._probes = int(arrays["vectors_probes"][0])
        self.usual = arrays["vectors_usual"]  # the usual winners are left out of the index, and always scored
        self._usual = arrays["vectors"][self.usual], np.arange(len(self.usual), dtype=np.int32)

    def score_usual(self, query: np.ndarray) -> np.ndarray:
        return inner_products(self._usual[0], query, self._usual[1])

    def shortlist(self, query: np.ndarray, allowed: Allowed, count: int) -> np.ndarray:
        selector = None if allowed.bitmap is None else self._selector(allowed.bitmap)
        self._search.sel = selector  # a bare pointer, so the name keeps it alive
        probes, wide_query = self._probes * min(1 / allowed.share, MOST_FILTER_WIDENING), padded(query[None])
        for wider in WIDENINGS:
            self._search.nprobe = round(probes * wider)
            (found,) = self._index.search(wide_query, (count + SHORTLIST_EXTRA) * wider, params=self._search)[
                1
            ]
            rows = allowed.keep(found[found >= 0].astype(np.int32))
            if len(rows) >= count:
                break
        return rows
