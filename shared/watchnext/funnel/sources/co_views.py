"""Videos that share viewers with, follow or precede the viewer's latest ones."""

from itertools import accumulate

import numpy as np

from watchnext.funnel.query import Query
from watchnext.funnel.sources.source import opinion_from, quotas_for
from watchnext.live.evidence import CO_VIEW_COLUMNS, weigh_lists
from watchnext.live.rows import TOP_ENTRY, TOP_ENTRY_BYTES
from watchnext.models.method import Opinion

SEEDS = 30


def read_lists(
    query: Query, seeds: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`weigh_lists` over the stored top lists of these seeds, which come oldest first."""
    seeds, weights = seeds[::-1].copy(), weights[::-1].copy()
    tops = query.tops.of(seeds.tolist())
    ends = np.fromiter(accumulate(map(len, tops)), np.int64) // TOP_ENTRY_BYTES
    entries = np.frombuffer(b"".join(tops), TOP_ENTRY)
    return weigh_lists(entries, ends, seeds, weights, query.mirror.viewers, query.slots)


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
        videos, seeds = query.because
        seed = seeds[(videos == video).argmax()] if len(query.seeds) > 1 else query.seeds[0]
        return f"because you watched {query.title(int(seed))}"
