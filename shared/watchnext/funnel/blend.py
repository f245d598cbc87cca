"""Gathering every source's candidates and scores, and blending them into one chance for each."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from watchnext.funnel.query import NO_VIDEOS, Query
from watchnext.funnel.sources.source import Source
from watchnext.live.jit import kernel
from watchnext.live.tables import assign_rows
from watchnext.models.method import Opinion

# Before any training: source -> column -> the weight of its share of the request's highest value.
FIXED_BLEND = {
    "co_views": {"jaccard_0.5": 1.0, "jaccard_0.8": 1.0, "after_0.5": 1.0, "after_0.8": 0.5},
    "trails": {"next": 0.5, "ahead": 0.5, "around": 0.3},
    "charts": {"trending": 0.3, "popular": 0.05},
    "content": {"likeness": 0.4},
    "candidate_net": {"score": 0.3},
    "group_popular": {"score": 0.5},
    "concatnet": {"score": 0.1},
}
RELATED_BLEND = {"co_views": {"jaccard_0.0": 1.0, "after_lift": 0.2}, "content": {"likeness": 0.4}}


# The column that speaks for a source in reasons and explanations, where that is not its first.
TELLING = {"co_views": "jaccard_0.8", "trails": "ahead"}
CLEAR = 0.25  # the share of a source's best score at which it explains an item


class Candidates(NamedTuple):
    videos: np.ndarray
    opinions: list[Opinion | None]  # by source
    table: np.ndarray  # a row for each video: the sources' columns side by side


@kernel
def shares(table: np.ndarray, column: int) -> np.ndarray:
    """That column, from 0 to 1. A 0 stays 0 unless some are negative."""
    values, low, high = np.empty(len(table), np.float32), np.float32(0), np.float32(-np.inf)
    for row in range(len(table)):
        values[row] = table[row, column]
        low, high = min(low, values[row]), max(high, values[row])
    for row in range(len(table)):
        values[row] = (values[row] - low) / max(high - low, np.float32(1e-30))
    return values


@kernel
def _weigh_shares(table: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scores = np.full(len(table), 0.01, np.float32)
    for at, column in enumerate(columns):
        for row, share in enumerate(shares(table, column)):
            scores[row] += share * weights[at]
    for row in range(len(table)):
        scores[row] = 2 * np.log(scores[row])
    return scores


@kernel
def _loudest(table: np.ndarray, columns: np.ndarray, voices: np.ndarray, rows: np.ndarray) -> np.ndarray:
    speakers, loudest = np.zeros(len(rows), np.int64), np.zeros(len(rows))
    for speaker, column in enumerate(columns):
        own = shares(table, column)
        for at, row in enumerate(rows):
            loudness = min(own[row], CLEAR) * voices[speaker]
            if loudness > loudest[at]:
                speakers[at], loudest[at] = speaker, loudness
    return speakers


class Lineup:
    """Some sources, and where each one's columns lie in the table."""

    def __init__(self, sources: Sequence[Source], blend: dict[str, dict[str, float]] = FIXED_BLEND) -> None:
        self.sources = sources
        ends = list(accumulate(len(source.columns) for source in sources))
        self.spans = {
            one.name: slice(end - len(one.columns), end) for one, end in zip(sources, ends, strict=True)
        }
        self._width = ends[-1]
        self._columns = [span if span.stop - span.start > 1 else span.start for span in self.spans.values()]
        weighed = {
            self._place(source, column): weight
            for source in sources
            for column, weight in blend.get(source.name, {}).items()
        }
        self._weighed, self._weights = np.array(list(weighed)), np.array(list(weighed.values()), np.float32)
        self.telling = {one.name: self._place(one, TELLING.get(one.name, one.columns[0])) for one in sources}
        self._speakers = sorted((one for one in sources if one.quotas.any()), key=lambda one: -one.voice)
        self._speakers_columns = np.array([self.telling[one.name] for one in self._speakers])
        self._voices = np.array([one.voice for one in self._speakers], np.float32)

    def _place(self, source: Source, column: str) -> int:
        return self.spans[source.name].start + source.columns.index(column)

    def gather(self, query: Query) -> Candidates:
        opinions = [source.consider(query, source.quotas) for source in self.sources]
        proposals = np.concatenate([NO_VIDEOS, *[one.proposals for one in opinions if one]])
        videos = assign_rows(proposals, query.slots)
        table = np.zeros((len(videos), self._width), np.float32)
        for columns, opinion in zip(self._columns, opinions, strict=True):
            if opinion and len(videos):
                table[:, columns] = opinion.score(videos)
        return Candidates(videos, opinions, table)

    def fixed_scores(self, table: np.ndarray) -> np.ndarray:
        """Log-odds, as the ranker gives."""
        return _weigh_shares(table, self._weighed, self._weights)

    def reasons(self, query: Query, candidates: Candidates, places: np.ndarray) -> list[str]:
        """Of the sources that speak clearly for an item, the one with the most voice gives its reason."""
        speakers = _loudest(candidates.table, self._speakers_columns, self._voices, places).tolist()
        videos = candidates.videos.take(places).tolist()
        return [self._speakers[one].reason(query, video) for one, video in zip(speakers, videos, strict=True)]
