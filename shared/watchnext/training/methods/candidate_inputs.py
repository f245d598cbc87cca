"""A data set as the candidate generator reads it."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from watchnext.models.candidate_net import CONTEXT_TOKENS, context_tokens
from watchnext.training.dataset import Dataset
from watchnext.words import words

OWN_VECTORS = 100_000  # videos beyond the most viewed are placed by their metadata alone
MOST_TOKENS, VIDEO_TOKENS = 20_000, 10
RARE = 3  # a token on fewer videos or viewers teaches little, and could single someone out
SEARCH_LASTS_VIEWS = 5


@dataclass
class Inputs:
    # One entry a view: viewers' histories laid end to end.
    videos: np.ndarray
    viewers: np.ndarray
    ages: np.ndarray  # the share of the log that came later
    contexts: np.ndarray  # rows of `context_tokens`
    context_tokens: np.ndarray
    # One entry a video.
    own_rows: np.ndarray  # 0: no vector of its own
    video_tokens: np.ndarray
    tokens: dict[str, int]  # 0 pads


def make_inputs(dataset: Dataset, earlier: Inputs | None) -> Inputs:
    """The rows of an earlier fit keep their meaning."""
    order = np.argsort(dataset.viewers, kind="stable")
    videos, viewers = dataset.videos[order], dataset.viewers[order]
    contexts, context_lists = _contexts(dataset, viewers, dataset.times_ms[order])
    described = [
        tuple(map(sys.intern, _describe(dataset.catalog.get(row, {}))))
        for row in range(len(dataset.video_ids))
    ]

    tokens = dict(earlier.tokens) if earlier else {"": 0}
    by_viewer = {(viewer, token) for viewer, own in context_lists for token in own}
    counts = Counter(token for own in described for token in own) + Counter(token for _, token in by_viewer)
    for token, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        if count >= RARE and len(tokens) < MOST_TOKENS:
            tokens.setdefault(token, len(tokens))

    own_rows = np.zeros(len(described), np.int64)
    if earlier:
        own_rows[: len(earlier.own_rows)] = earlier.own_rows
    views = np.bincount(videos, minlength=len(own_rows)) * (own_rows == 0)
    room = OWN_VECTORS // 5 if earlier else OWN_VECTORS
    newcomers = np.argsort(-views, kind="stable")[: min(np.count_nonzero(views), room)]
    own_rows[newcomers] = own_rows.max() + 1 + np.arange(len(newcomers))

    return Inputs(
        *(videos, viewers, (1 - (order + 1) / len(order)).astype(np.float32), contexts),
        _table((own for _, own in context_lists), tokens, CONTEXT_TOKENS),
        *(own_rows, _table(described, tokens, VIDEO_TOKENS), tokens),
    )


def _describe(video: Mapping[str, Any]) -> list[str]:
    labels = [*(video.get("categories") or ())[:4], *(video.get("tags") or ())[:4]]
    named = [f"{name} {video[name]}" for name in ("channel", "series") if video.get(name)]
    text = words(video.get("title") or "")[::-1]
    return list(dict.fromkeys([*named, *(f"label {label}" for label in labels), *context_tokens((), text)]))


def _contexts(
    dataset: Dataset, viewers: np.ndarray, times_ms: np.ndarray
) -> tuple[np.ndarray, list[tuple[int, list[str]]]]:
    """Each view's context, as a place in a list of (viewer, tokens): their groups, and a search just before."""
    lists: list[tuple[int, list[str]]] = [(-1, [])]
    by_viewer = np.zeros(len(dataset.user_ids), np.int32)
    for viewer, groups in dataset.groups.items():
        by_viewer[viewer] = len(lists)
        lists.append((viewer, context_tokens(groups, ())))
    contexts, starts = by_viewer[viewers], np.searchsorted(viewers, np.arange(len(by_viewer) + 1))
    for viewer, time_ms, text in sorted(dataset.searches):
        start, end = starts[viewer], starts[viewer + 1]
        first = start + np.searchsorted(times_ms[start:end], time_ms)
        contexts[first : min(first + SEARCH_LASTS_VIEWS, end)] = len(lists)
        lists.append((viewer, context_tokens(dataset.groups.get(viewer, ()), words(text))))
    return contexts, lists


def _table(lists: Iterable[Sequence[str]], tokens: dict[str, int], width: int) -> np.ndarray:
    rows = [[tokens[token] for token in own if token in tokens][:width] for own in lists]
    width = max(1, *map(len, rows))
    return np.array([row + [0] * (width - len(row)) for row in rows], np.int64)
