"""A list from one method alone, filled up from what is trending."""

import numpy as np

from watchnext.funnel.ordering import Pick
from watchnext.funnel.query import Query
from watchnext.funnel.sources.source import Source, quotas_for
from watchnext.live.tables import assign_rows

# The (source, column) pairs that a method draws on in turn, where it is not one trained source.
ALONE = {
    "popular": [("group_popular", "score"), ("charts", "popular")],
    "top_rated": [("group_top_rated", "score"), ("charts", "top_rated"), ("charts", "popular")],
    "trending": [("charts", "trending")],
    "jaccard": [("co_views", "jaccard_0.8")],
    "watched_next": [("co_views", "after_0.5")],
    "content": [("words", "match"), ("content", "likeness")],
}
FALLBACK = ("charts", "trending")


def alone(query: Query, sources: dict[str, Source], method: str, count: int) -> list[Pick]:
    picks: dict[int, Pick] = {}
    for name, column in dict.fromkeys([*ALONE.get(method, [(method, "score")]), FALLBACK]):
        if len(picks) >= count or not (source := sources.get(name)):
            continue
        if not (opinion := source.consider(query, quotas_for(source.columns, {column: count}))):
            continue
        if not len(videos := np.sort(assign_rows(opinion.proposals, query.slots))):
            continue
        scores = opinion.score(videos).reshape(len(videos), -1)[:, source.columns.index(column)]
        ceiling = min((pick.score for pick in picks.values()), default=np.inf)
        order = np.argsort(-scores, kind="stable")
        for video, score in zip(videos[order].tolist(), scores[order].tolist(), strict=True):
            reason = column.replace("_", " ") if name == "charts" else source.reason(query, video)
            more = {"explain": {"sources": {method: score}, "rules": {}}} if query.request.explain else {}
            picks.setdefault(video, Pick(video, min(score, ceiling), reason, more))
    return list(picks.values())[:count]
