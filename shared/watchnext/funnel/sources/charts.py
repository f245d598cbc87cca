"""What is trending, popular and well rated, and how any video stands with the site."""

import numpy as np

from watchnext.funnel.query import Query
from watchnext.funnel.selection import CONTENDERS_A_CHART
from watchnext.funnel.sources.source import quotas_for
from watchnext.live.standing import CHART_WIDTH, STANDING_COLUMNS, charts, standings
from watchnext.live.tables import propose
from watchnext.models.method import Opinion


class Charts:
    name = "charts"
    voice = 0.4
    columns: tuple[str, ...] = STANDING_COLUMNS
    quotas = quotas_for(columns, {"trending": 60, "lasting": 40, "popular": 10})

    def consider(self, query: Query, quotas: np.ndarray) -> Opinion:
        mirror, selection = query.mirror, query.selection
        if len(query.refused) > CONTENDERS_A_CHART // 2:  # deep in the pages
            videos, table = selection.videos, charts(selection.videos, mirror.standing)
        else:
            videos, table = selection.charted()
        proposals = propose(videos, table, quotas[:CHART_WIDTH], query.allowed)
        return Opinion(
            proposals, lambda wanted: standings(wanted, mirror.standing, mirror.spans_ms, mirror.clock_ms)
        )

    def reason(self, query: Query, video: int) -> str:
        return "trending" if query.mirror.viewers[video] else "from the catalogue"
