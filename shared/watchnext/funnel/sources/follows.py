"""What the viewers that this viewer follows have liked."""

import numpy as np

from watchnext.funnel.query import Query
from watchnext.funnel.sources.source import opinion_from
from watchnext.live.history import LIKED
from watchnext.models.method import Opinion
from watchnext.store import keys
from watchnext.store.viewers import Viewer

FOLLOWS_READ = 20  # the last ones in the profile's list
LIKES_READ = 50


class Follows:
    name = "follows"
    voice = 0.9
    columns: tuple[str, ...] = ("likes",)
    quotas = np.array([20])

    def consider(self, query: Query, quotas: np.ndarray) -> Opinion | None:
        if not (follows := query.viewer.extras.profile.get("follows")):
            return None
        values = query.mirror.store.get(list(map(keys.viewer, follows[-FOLLOWS_READ:])))
        histories = (Viewer.unpack(value).entries for value in values)
        liked = np.concatenate([one["video"][one["flags"] & LIKED > 0][-LIKES_READ:] for one in histories])
        videos, likes = np.unique(liked[liked < len(query.mirror.video_ids)], return_counts=True)
        proposals, score = opinion_from(videos, likes.astype(np.float32)[:, None], query, quotas)
        return Opinion(proposals, lambda wanted: score(wanted)[:, 0])

    def reason(self, query: Query, video: int) -> str:
        return "liked by someone you follow"
