"""Building the index that `VectorIndex` searches, and measuring what it misses."""

import numpy as np

from watchnext.models.method import Allowed, Arrays
from watchnext.models.vectors import VectorIndex, padded

EXACT_UP_TO = 12_000  # videos; about where the index starts to be faster
WANTED_RECALL, RECALL_AT = 0.92, 50
MOST_QUERIES = 200
USUAL_WINNERS = 2000


def index_vectors(vectors: np.ndarray, sample_queries: np.ndarray) -> tuple[Arrays, dict[str, float | str]]:
    """The arrays for `VectorIndex`. It searches as little as finds most of the sample's exact results."""
    exact = {"vectors": np.ascontiguousarray(vectors, np.float32)}
    queries = np.ascontiguousarray(sample_queries[sample_queries.any(axis=1)][:MOST_QUERIES], np.float32)
    if len(vectors) > EXACT_UP_TO and len(queries):
        cells = int(min(3 * np.sqrt(len(vectors)), len(vectors) / 100))
        indexed = exact | _inverted_file(exact["vectors"], queries.mean(axis=0), cells)
        # By score, since videos with equal vectors are as good as each other.
        lowest_best = [scores[-1] for scores in _best_scores(exact, queries)]
        for probes in np.unique(np.geomspace(2, cells / 3, 24).astype(np.int32)):
            indexed["vectors_probes"] = np.array([probes])
            found = zip(_best_scores(indexed, queries), lowest_best, strict=True)
            recall = float(np.mean([(scores >= lowest).sum() for scores, lowest in found])) / RECALL_AT
            if recall >= WANTED_RECALL:
                return indexed, {"search": "approximate", "recall": recall, "probes": int(probes)}
    return exact, {"search": "exact", "recall": 1.0}


def _inverted_file(vectors: np.ndarray, mean_query: np.ndarray, cells: int) -> Arrays:
    """Cells go by direction. Long vectors and everyone's favourites win from any, so they are always scored."""
    import faiss

    centred = padded(vectors - vectors.mean(axis=0))  # which changes no query's ranking
    size = centred.shape[1]
    merits = np.stack([np.linalg.norm(centred, axis=1), vectors @ mean_query])
    best_rank = np.argsort(np.argsort(-merits, kind="stable")).min(axis=0)
    usual, rest = np.split(np.argsort(best_rank, kind="stable"), [USUAL_WINNERS])
    index = faiss.IndexIVFScalarQuantizer(
        faiss.IndexFlatIP(size), size, cells, faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT, False
    )
    index.cp.max_points_per_centroid, index.cp.niter = 50, 6
    centred = centred[rest]
    index.train(centred)
    index.add_with_ids(centred, rest)
    return {
        "vectors_index": faiss.serialize_index(index),
        "vectors_usual": np.sort(usual).astype(np.int32),
    }


def _best_scores(arrays: Arrays, queries: np.ndarray) -> list[np.ndarray]:
    index, size = VectorIndex(arrays), len(arrays["vectors"])
    everything = Allowed(np.ones(size, bool), np.arange(size, dtype=np.int32))
    opinions = (index.opinion(query, everything, RECALL_AT) for query in queries)
    return [score(proposals) for proposals, score in opinions]
