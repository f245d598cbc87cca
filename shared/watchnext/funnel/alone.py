"""A list from one method alone, filled up from what is trending."""

import numpy as np

from watchnext.funnel.ordering import Pick
from watchnext.funnel.query import Query
from watchnext.funnel.sources.source import Source, quotas_for
from watchnext.live.evidence import distinct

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
        if not len(videos := np.sort(distinct(opinion.proposals, query.slots))):
            continue
        scores = opinion.score(videos).reshape(len(videos), -1)[:, source.columns.index(column)]
        ceiling = min((pick.score for pick in picks.values()), default=np.inf)
        for place in np.argsort(-scores, kind="stable").tolist():
            video, score = int(videos[place]), float(scores[place])
            reason = column.replace("_", " ") if name == "charts" else source.reason(query, video)
            more = {"explain": {"sources": {method: score}, "rules": {}}} if query.request.explain else {}
            picks.setdefault(video, Pick(video, min(score, ceiling), reason, more))
    return list(picks.values())[:count]
