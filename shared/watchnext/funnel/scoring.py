"""The middle of the funnel: which sources a list draws on, and how their candidates are ranked."""

import numpy as np

from watchnext.funnel.blend import FIXED_BLEND, RELATED_BLEND, Candidates, Lineup, shares
from watchnext.funnel.ordering import Pick, chances, pick_varied
from watchnext.funnel.query import Query
from watchnext.funnel.rules import coincidences, demotions, variety
from watchnext.funnel.sources.charts import Charts
from watchnext.funnel.sources.co_views import CoViews
from watchnext.funnel.sources.content import Content, NewVideo, Words, steering
from watchnext.funnel.sources.context import Context
from watchnext.funnel.sources.follows import Follows
from watchnext.funnel.sources.latest import Latest
from watchnext.funnel.sources.source import Source
from watchnext.funnel.sources.trails import Trails
from watchnext.funnel.sources.trained import Binding, Trained
from watchnext.settings import RuleSettings

LIVE_SOURCES: tuple[Source, ...] = (CoViews(), Trails(), Content(), Charts(), Latest(), Context(), Follows())
NEVER_LEARNED: tuple[Source, ...] = (Words(), NewVideo())

# These weigh in directly, since a log may hold too little of them to learn from: the log-odds that
# each adds to its best match.
STEERS = {
    "words": lambda query: steering(query)[1],
    "follows": lambda _: 3.0,
    "new_video": lambda query: 4 / len(query.seeds),
}


class Scoring:
    """The sources of one model, or of none."""

    def __init__(self, binding: Binding | None, rules: RuleSettings) -> None:
        self.binding, self._rules = binding, rules
        trained = [Trained(*method, binding) for method in binding.model.methods.items()] if binding else []
        self.learnable: list[Source] = [*LIVE_SOURCES, *trained]
        self.sources = {source.name: source for source in (*self.learnable, *NEVER_LEARNED)}
        ranker = binding.model.ranker if binding else None
        columns = {name: source.columns for name, source in self.sources.items()}
        # A ranker from a release with other columns waits for the next training to replace it.
        self._ranker = ranker if ranker and ranker.columns.items() <= columns.items() else None
        self._fixed = self._lineup([name for name in self.sources if name in FIXED_BLEND])
        self._learned = self._lineup(list(self._ranker.columns)) if self._ranker else self._fixed
        self._related = Lineup([self.sources[name] for name in (*RELATED_BLEND, "words")], RELATED_BLEND)

    def _lineup(self, blended: list[str]) -> Lineup:
        return Lineup([self.sources[name] for name in dict.fromkeys([*blended, *STEERS])])

    def blend(self, query: Query, related: bool, count: int) -> list[Pick]:
        # The ranker learns from viewers with a past, so it has no say about one without.
        lineup = self._related if related else self._learned if len(query.seeds) else self._fixed
        videos, _, table = candidates = lineup.gather(query)
        if not len(videos):
            return []
        scores = (
            self._ranker(table) if self._ranker and lineup is self._learned else lineup.fixed_scores(table)
        )
        changes = coincidences(query, videos, scores) | demotions(query, videos, self._rules)
        changes |= _steer(query, lineup, candidates, scores)
        for change in changes.values():
            scores = scores + change
        channels = query.catalog.channel.take(videos)
        places, finals = pick_varied(scores, channels, variety(query, self._rules), count)
        reasons = lineup.reasons(query, candidates, places)
        picks = list(map(Pick, videos.take(places).tolist(), chances(finals, scores).tolist(), reasons))
        if query.request.explain:
            for pick, place, final in zip(picks, places, finals, strict=True):
                applied = {name: change[place] for name, change in changes.items()}
                applied["same_channel"] = final - scores[place]
                pick.more["explain"] = _explain(lineup, candidates, place, applied)
        return picks


def _steer(query: Query, lineup: Lineup, candidates: Candidates, scores: np.ndarray) -> dict[str, np.ndarray]:
    changes = {}
    for (name, column), opinion in zip(lineup.telling.items(), candidates.opinions, strict=True):
        if opinion and name in STEERS:
            match, strength = np.sqrt(shares(candidates.table, column)), STEERS[name](query)
            # It also closes part of the gap to the top, which is wide for a video that nobody has seen.
            changes[name] = match * (strength + min(strength / 4, 0.75) * (scores.max() - scores))
    return changes


def _explain(
    lineup: Lineup, candidates: Candidates, place: int, changes: dict[str, float]
) -> dict[str, object]:
    """Each source's score, and the factor by which each rule changed the item's chance."""
    sources = {
        name: float(candidates.table[place, column])
        for (name, column), opinion in zip(lineup.telling.items(), candidates.opinions, strict=True)
        if opinion and name != "context"
    }
    rules = {name: round(float(np.exp(change)), 4) for name, change in changes.items() if abs(change) > 0.005}
    return {"sources": sources, "rules": rules}
