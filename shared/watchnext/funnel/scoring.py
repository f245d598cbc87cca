"""The middle of the funnel: which sources a list draws on, and how their candidates are ranked."""

import numpy as np

from watchnext.funnel.blend import FIXED_BLEND, RELATED_BLEND, Candidates, fixed_scores, gather, relative
from watchnext.funnel.ordering import Pick, pick_varied
from watchnext.funnel.query import Query
from watchnext.funnel.rules import coincidences, demotions, variety
from watchnext.funnel.sources.charts import Charts
from watchnext.funnel.sources.co_views import CoViews
from watchnext.funnel.sources.content import Content, Words, steering
from watchnext.funnel.sources.context import Context
from watchnext.funnel.sources.follows import Follows
from watchnext.funnel.sources.source import Source, quotas_for
from watchnext.funnel.sources.trails import Trails
from watchnext.funnel.sources.trained import Binding, Trained
from watchnext.live.evidence import distinct
from watchnext.settings import RuleSettings

# In the order in which they may give an item's reason.
LIVE_SOURCES: tuple[Source, ...] = (Words(), Follows(), CoViews(), Trails(), Content(), Charts(), Context())

# A method alone: the (source, column) pairs that it draws on in turn. The rest are one trained source.
ALONE = {
    "popular": [("group_popular", "score"), ("charts", "popular")],
    "top_rated": [("group_top_rated", "score"), ("charts", "top_rated"), ("charts", "popular")],
    "trending": [("charts", "trending")],
    "jaccard": [("co_views", "jaccard_0.8")],
    "watched_next": [("co_views", "after_0.5")],
    "content": [("words", "match"), ("content", "likeness")],
}
FALLBACK = ("charts", "trending")
FOLLOWS_BOOST = 3.0  # log-odds, until a ranker has learned what a followed viewer's like is worth
STEERS = ("words", "follows", "content")
CLEAR_REASON = 0.25  # the share of a source's best score at which it explains an item


class Scoring:
    """The sources of one model, or of none."""

    def __init__(self, binding: Binding | None, rules: RuleSettings) -> None:
        self.binding, self._rules = binding, rules
        methods = binding.model.methods if binding else {}
        trained = [Trained(name, method, binding) for name, method in methods.items() if binding]
        self.sources: dict[str, Source] = {source.name: source for source in (*LIVE_SOURCES, *trained)}
        self.ranker = binding.model.ranker if binding else None
        if self.ranker and any(
            name not in self.sources or self.sources[name].columns != columns
            for name, columns in self.ranker.columns.items()
        ):
            self.ranker = None  # trained by a release with other columns; the next training replaces it
        self._ranked = list(self.ranker.columns) if self.ranker else []
        blended = self._ranked or [name for name in self.sources if name in FIXED_BLEND]
        self._steering = [name for name in ("words", "follows") if name not in blended]
        self._personal = [self.sources[name] for name in (*blended, *self._steering)]
        self._related = [self.sources[name] for name in (*RELATED_BLEND, "words")]

    def blend(self, query: Query, related: bool, count: int) -> list[Pick]:
        sources = self._related if related else self._personal
        if _is_cold(query) and self.sources["content"] not in sources:  # the ranker has done without it
            sources = [*sources, self.sources["content"]]
        candidates = gather(query, sources)
        videos = candidates.videos
        if not len(videos):
            return []
        if self.ranker and not related:
            width = candidates.starts[self._steering[0]]
            scores = self.ranker.network(table=np.ascontiguousarray(candidates.table[:, :width]))
        else:
            scores = fixed_scores(candidates, RELATED_BLEND if related else FIXED_BLEND)
        changes = coincidences(query, videos, scores) | demotions(query, videos, self._rules)
        changes |= self._steer(query, candidates, scores)
        for change in changes.values():
            scores = scores + change
        channels = query.catalog.channel[videos]
        places, finals = pick_varied(scores, channels, variety(query, self._rules), count)
        chances = np.exp(finals - finals[0]) / np.exp(scores - finals[0]).sum()
        reasons = self._reasons(query, candidates, places)
        picks = list(map(Pick, videos[places].tolist(), chances.tolist(), reasons))
        if query.request.explain:
            for pick, place, final in zip(picks, places, finals, strict=True):
                applied = {name: change[place] for name, change in changes.items()}
                pick.more["explain"] = _explain(
                    candidates, place, applied | {"same_channel": final - scores[place]}
                )
        return picks

    def _steer(self, query: Query, candidates: Candidates, scores: np.ndarray) -> dict[str, np.ndarray]:
        """What the viewer asked for weighs in directly, since a log may hold too little of it to learn from."""
        changes = {}
        for source, opinion in zip(candidates.sources, candidates.opinions, strict=True):
            if opinion and source.name in STEERS and (strength := _strength(query, source.name)):
                match = np.sqrt(relative(candidates.column(source, source.columns[0])))
                # It also closes part of the gap to the top, which is wide for a video that nobody has seen.
                changes[source.name] = match * (strength + min(strength / 4, 0.75) * (scores.max() - scores))
        return changes

    def _reasons(self, query: Query, candidates: Candidates, places: np.ndarray) -> list[str]:
        """The first source that speaks clearly for an item gives its reason, or else the most eager one."""
        speakers, columns = [], []
        for name, source in self.sources.items():
            if name in candidates.starts and source.quotas.any():
                speakers.append(source)
                columns.append(
                    candidates.starts[name] + source.columns.index(SPEAKS.get(name, source.columns[0]))
                )
        shares = relative(candidates.table[:, columns])[places]
        shares[:, len(speakers) - sum(isinstance(one, Trained) for one in speakers) :] *= (
            0.1  # scores, not evidence
        )
        best = np.minimum(shares, CLEAR_REASON).argmax(1).tolist()
        return [
            speakers[at].reason(query, video)
            for at, video in zip(best, candidates.videos[places], strict=True)
        ]

    def alone(self, query: Query, method: str, count: int) -> list[Pick]:
        picks: dict[int, Pick] = {}
        for name, column in dict.fromkeys([*ALONE.get(method, [(method, "score")]), FALLBACK]):
            if len(picks) >= count or not (source := self.sources.get(name)):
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


SPEAKS = {"co_views": "jaccard_0.8", "trails": "ahead"}  # a source's telling column, where not its first


def _is_cold(query: Query) -> bool:
    """A newcomer plays a new video, so its metadata is all there is to go on."""
    return 0 < len(query.seeds) <= 3 and query.mirror.viewers[query.seeds[-1]] <= 1


def _strength(query: Query, source: str) -> float:
    """In log-odds, for the source's best match."""
    if source == "content":
        return 4 / len(query.seeds) if _is_cold(query) else 0.0
    return steering(query)[1] if source == "words" else FOLLOWS_BOOST


def _explain(candidates: Candidates, place: int, changes: dict[str, float]) -> dict[str, dict[str, float]]:
    """Each source's score, and the factor by which each rule changed the item's chance."""
    sources = {
        source.name: float(candidates.column(source, SPEAKS.get(source.name, source.columns[0]))[place])
        for source, opinion in zip(candidates.sources, candidates.opinions, strict=True)
        if opinion and source.name != "context"
    }
    rules = {name: round(float(np.exp(change)), 4) for name, change in changes.items() if abs(change) > 0.005}
    return {"sources": sources, "rules": rules}
