"""User-based filtering, live: what recent viewers of the same videos watched around them."""

import numpy as np

from watchnext.funnel.query import Query
from watchnext.funnel.sources.source import opinion_from, quotas_for
from watchnext.live.trails import TRAIL_COLUMNS, walk_trails
from watchnext.models.method import Opinion
from watchnext.store.mirror import viewer_number


class Trails:
    name = "trails"
    voice = 0.6
    columns: tuple[str, ...] = TRAIL_COLUMNS
    quotas = quotas_for(columns, {"next": 20, "ahead": 40, "close": 50, "lately": 30})

    def consider(self, query: Query, quotas: np.ndarray) -> Opinion | None:
        if not len(query.seeds):
            return None
        recent, own = query.mirror.recent, viewer_number(query.digest) if query.digest else -1
        videos, table = walk_trails(
            recent.lists, len(recent.views), own, query.seeds, query.weights, query.slots
        )
        return opinion_from(videos, table, query, quotas)

    def reason(self, query: Query, video: int) -> str:
        return "viewers like you watched this"
