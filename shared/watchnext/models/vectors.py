"""Finding the videos whose vectors have the highest inner product with a query."""

from functools import partial

import numpy as np
from numba import njit

from watchnext.models.method import Allowed, Arrays, Opinion

# The index ranks roughly and knows no filter, so it is asked for more videos than are wanted.
SHORTLIST_FACTOR, SHORTLIST_EXTRA = 2, 60
WIDENINGS = (1, 8)


# Not BLAS, which wakes a thread pool for each request. Reordering the sum lets it vectorise.
@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def inner_products(vectors: np.ndarray, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
    products = np.empty(len(rows), np.float32)
    for place in range(len(rows)):
        vector, total = vectors[rows[place]], np.float32(0)
        for axis in range(len(query)):
            total += vector[axis] * query[axis]
        products[place] = total
    return products


class VectorIndex:
    def __init__(self, arrays: Arrays) -> None:
        self.vectors = arrays["vectors"]
        self._every_row = np.arange(len(self.vectors), dtype=np.int32)
        self._index = None
        if "vectors_index" in arrays:
            import faiss  # slow to load, and small catalogues never need it

            self._index = faiss.deserialize_index(arrays["vectors_index"])
            self._longest = arrays["vectors_longest"]  # left out of the index, and always scored
            self._searches = {wider: faiss.SearchParametersIVF() for wider in WIDENINGS}
            for wider, search in self._searches.items():
                search.nprobe = int(arrays["vectors_probes"][0]) * wider

    def opinion(self, query: np.ndarray, allowed: Allowed, count: int) -> Opinion:
        score = partial(inner_products, self.vectors, query)
        if not count:
            return Opinion(self._every_row[:0], score)
        if allowed.narrow_rows is None and self._index is None:
            return Opinion(allowed.best(score(self._every_row), count), score)
        rows = self._shortlist(query, allowed, count) if allowed.narrow_rows is None else allowed.narrow_rows
        return Opinion(allowed.best(score(rows), count, rows), score)

    def _shortlist(self, query: np.ndarray, allowed: Allowed, count: int) -> np.ndarray:
        assert self._index is not None
        for wider, search in self._searches.items():
            asked = (SHORTLIST_FACTOR * count + SHORTLIST_EXTRA) * wider
            found = self._index.search(query[None], asked, params=search)[1][0]  # one query takes one thread
            rows = allowed.keep(found[found >= 0].astype(np.int32))
            if len(rows) >= count:
                break
        return np.concatenate([self._longest, rows])
