"""Building the index that `VectorIndex` searches, and measuring what it misses."""

import numpy as np

from watchnext.models.method import Allowed, Arrays
from watchnext.models.vectors import VectorIndex

EXACT_UP_TO = 20_000  # videos; about where the index starts to be faster
WANTED_RECALL, RECALL_AT = 0.92, 50
MOST_QUERIES = 200


def index_vectors(vectors: np.ndarray, sample_queries: np.ndarray) -> tuple[Arrays, dict[str, float | str]]:
    """The arrays for `VectorIndex`. It searches as little as finds most of the sample's exact results."""
    exact = {"vectors": np.ascontiguousarray(vectors, np.float32)}
    queries = np.ascontiguousarray(sample_queries[sample_queries.any(axis=1)][:MOST_QUERIES], np.float32)
    if len(vectors) > EXACT_UP_TO and len(queries):
        cells = int(np.sqrt(len(vectors)))
        indexed = exact | {"vectors_index": _inverted_file(exact["vectors"], cells)}
        # By score, since videos with equal vectors are as good as each other.
        lowest_best = [scores[-1] for scores in _best_scores(exact, queries)]
        for probes in np.unique(np.geomspace(2, cells / 3, 10).astype(np.int32)):
            indexed["vectors_probes"] = np.array([probes])
            found = zip(_best_scores(indexed, queries), lowest_best, strict=True)
            recall = sum(int((scores >= lowest).sum()) for scores, lowest in found) / (
                len(queries) * RECALL_AT
            )
            if recall >= WANTED_RECALL:
                return indexed, {"search": "approximate", "recall": recall, "probes": int(probes)}
    return exact, {"search": "exact", "recall": 1.0}


def _inverted_file(vectors: np.ndarray, cells: int) -> np.ndarray:
    import faiss

    size = vectors.shape[1]
    index = faiss.IndexIVFScalarQuantizer(
        faiss.IndexFlatIP(size), size, cells, faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT
    )
    index.cp.spherical, index.cp.max_points_per_centroid = False, 64
    index.train(vectors)
    index.add(vectors)
    return faiss.serialize_index(index)


def _best_scores(arrays: Arrays, queries: np.ndarray) -> list[np.ndarray]:
    index, size = VectorIndex(arrays), len(arrays["vectors"])
    everything = Allowed(np.ones(size, bool), np.arange(size, dtype=np.int32))
    opinions = (index.opinion(query, everything, RECALL_AT) for query in queries)
    return [score(proposals) for proposals, score in opinions]
