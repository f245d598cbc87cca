"""Videos that share viewers with, follow or precede the viewer's latest ones."""

from itertools import accumulate

import numpy as np

from watchnext.funnel.query import Query
from watchnext.funnel.sources.source import opinion_from, quotas_for
from watchnext.live.jit import kernel
from watchnext.live.rows import TOP_ENTRY, TOP_ENTRY_BYTES
from watchnext.live.tables import NONE
from watchnext.live.top_lists import CO_VIEW_COLUMNS, weigh_lists
from watchnext.models.method import Opinion

SEEDS = 30


def read_lists(
    query: Query, seeds: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`weigh_lists` over the stored top lists of these seeds, which come oldest first."""
    tops = query.tops.of(seeds.tolist())
    ends = np.fromiter(accumulate([len(top) // TOP_ENTRY_BYTES for top in tops]), np.int64, len(tops))
    entries = np.frombuffer(b"".join(tops), TOP_ENTRY)
    return weigh_lists(entries, ends, seeds, weights, query.mirror.viewers, query.slots)


@kernel
def _seed_of(videos: np.ndarray, seeds: np.ndarray, wanted: int) -> int:
    for row, video in enumerate(videos):
        if video == wanted:
            return seeds[row]
    return NONE


class CoViews:
    name = "co_views"
    voice = 0.8
    columns: tuple[str, ...] = CO_VIEW_COLUMNS
    quotas = quotas_for(
        columns, {"jaccard_0.5": 30, "jaccard_0.95": 40, "after_0.5": 30, "after_0.95": 40, "after_lift": 30}
    )

    def consider(self, query: Query, quotas: np.ndarray) -> Opinion | None:
        if not len(query.seeds):
            return None
        videos, table, because = read_lists(query, query.seeds[-SEEDS:], query.weights[-SEEDS:])
        query.because = videos, because
        return opinion_from(videos, table, query, quotas)

    def reason(self, query: Query, video: int) -> str:
        seed = _seed_of(*query.because, video) if len(query.seeds) > 1 else query.seeds.item()
        return f"because you watched {query.title(seed)}"
