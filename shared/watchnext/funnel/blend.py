"""Gathering every source's candidates and scores, and blending them into one chance for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from watchnext.funnel.query import Query
from watchnext.funnel.sources.source import Source
from watchnext.live.evidence import distinct
from watchnext.models.method import Opinion

NO_VIDEOS = np.empty(0, np.int32)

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


@dataclass(slots=True)
class Candidates:
    videos: np.ndarray
    sources: Sequence[Source]
    opinions: list[Opinion | None]
    table: np.ndarray  # a row for each video: the sources' columns side by side
    starts: dict[str, int]  # each source's first column

    def column(self, source: Source, column: str) -> np.ndarray:
        return self.table[:, self.starts[source.name] + source.columns.index(column)]


def gather(query: Query, sources: Sequence[Source]) -> Candidates:
    opinions = [source.consider(query, source.quotas) for source in sources]
    videos = distinct(np.concatenate([NO_VIDEOS, *(one.proposals for one in opinions if one)]), query.slots)
    starts, width = {}, 0
    for source in sources:
        starts[source.name], width = width, width + len(source.columns)
    table = np.zeros((len(videos), width), np.float32)
    for source, opinion in zip(sources, opinions, strict=True):
        if opinion and len(videos):
            start = starts[source.name]
            table[:, start : start + len(source.columns)] = opinion.score(videos).reshape(len(videos), -1)
    return Candidates(videos, sources, opinions, table, starts)


def relative(scores: np.ndarray) -> np.ndarray:
    """From 0 to 1 down each column, with 0 kept as 0 unless some are negative."""
    low = np.minimum(scores.min(0), 0)
    return (scores - low) / np.maximum(scores.max(0) - low, 1e-30)


def fixed_scores(candidates: Candidates, blend: dict[str, dict[str, float]]) -> np.ndarray:
    """Log-odds, as the ranker gives."""
    columns, weights = [], []
    for source in candidates.sources:
        for column, weight in blend.get(source.name, {}).items():
            columns.append(candidates.starts[source.name] + source.columns.index(column))
            weights.append(weight)
    return 2 * np.log(relative(candidates.table[:, columns]) @ np.array(weights) + 0.01)
