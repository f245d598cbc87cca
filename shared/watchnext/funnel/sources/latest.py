"""What the site's last thousand or so views went to, for sites whose pace the half-lives cannot follow."""

import numpy as np

from watchnext.funnel.query import Query
from watchnext.funnel.sources.source import opinion_from
from watchnext.live.evidence import count_latest
from watchnext.models.method import Opinion


class Latest:
    name = "latest"
    voice = 0.3
    columns: tuple[str, ...] = ("quick", "slow")
    quotas = np.array([0, 20])

    def consider(self, query: Query, quotas: np.ndarray) -> Opinion:
        recent = query.mirror.recent
        return opinion_from(*count_latest(recent.links, len(recent.views), query.slots), query, quotas)

    def reason(self, query: Query, video: int) -> str:
        return "trending"
