"""What the site's last thousand or so views went to, for sites whose pace the half-lives cannot follow."""

import numpy as np

from watchnext.funnel.query import Query
from watchnext.funnel.sources.source import opinion_from
from watchnext.models.method import Opinion


class Latest:
    name = "latest"
    voice = 0.3
    columns: tuple[str, ...] = ("quick", "slow")
    quotas = np.array([0, 20])

    def consider(self, query: Query, quotas: np.ndarray) -> Opinion:
        return opinion_from(*query.mirror.latest, query, quotas)

    def reason(self, query: Query, video: int) -> str:
        return "trending"
