"""Videos alike in their metadata. Needs no training, so a video is placed as soon as it is posted."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from watchnext.live import bags
from watchnext.live.bags import CHANNEL, DESCRIBED, END, OWN_END, ROOM_END, START, Bags, Wanted, compare
from watchnext.live.growing import with_room
from watchnext.live.jit import kernel
from watchnext.live.postings import Postings, repost, shortlist
from watchnext.live.tables import propose
from watchnext.live.terms import PART_WEIGHTS, Vocabulary
from watchnext.models.method import Opinion

METRICS = {"cosine": bags.COSINE, "dot": bags.DOT, "euclidean": bags.EUCLIDEAN}
POSTINGS_READ, POSTINGS_PER_PROPOSAL = 1800, 8
SHORTLIST_FACTOR, SHORTLIST_EXTRA = 2, 40
REBUILD_SHARE = 0.2


@kernel
def _most_alike(
    described: Bags, wanted: Wanted, videos: np.ndarray, allowed: np.ndarray, count: int
) -> np.ndarray:
    scores = compare(described, wanted, videos)
    return propose(videos, scores.reshape(len(videos), 1), np.full(1, count), allowed)


@kernel
def _search(
    described: Bags, postings: Postings, wanted: Wanted, allowed: np.ndarray, count: int, budget: int
) -> np.ndarray:
    kept = SHORTLIST_FACTOR * count + SHORTLIST_EXTRA
    return _most_alike(
        described,
        wanted,
        shortlist(postings, wanted.terms, wanted.values, allowed, budget, kept),
        allowed,
        count,
    )


class ContentIndex:
    """Works in live video numbers. An update must not run while a request does."""

    def __init__(self, similarity: str) -> None:
        self._metric = METRICS[similarity]
        self._vocabulary, self._postings = Vocabulary(), Postings()
        kinds = np.int32, np.float32, np.int32, np.float32, np.float32
        self._bags = Bags(np.zeros((0, 6), np.int64), *(np.zeros(0, kind) for kind in kinds))
        self._channels = np.zeros(0, np.int32)  # that column of the spans again, quick to scan
        self._entries = self._videos = self._changes_since_rebuild = 0

    def update(self, changes: Mapping[int, Mapping[str, Any]]) -> None:
        """Take each video's whole metadata, which is empty to remove it."""
        if not changes:
            return
        changed = np.fromiter(changes, np.int32, len(changes))
        self._store(changed, *self._vocabulary.learn(changes.values()))
        self._changes_since_rebuild += len(changed)
        if self._changes_since_rebuild > REBUILD_SHARE * self._videos:
            self._compact()
            self._postings, self._changes_since_rebuild = Postings(), 0
            changed = np.arange(len(self._bags.spans), dtype=np.int32)
        self._lean_on_channels(changed)
        ones, size = np.ones(len(changed), np.float32), bags.log_size(self._videos)
        vectors = bags.weigh(self._bags, size, changed, ones, self._metric != bags.DOT)
        self._postings = repost(self._postings, changed, *vectors)

    def consider(
        self,
        videos: np.ndarray,
        weights: np.ndarray,
        words: Sequence[str],
        allowed: np.ndarray,
        count: int,
        narrow: np.ndarray | None = None,
    ) -> Opinion | None:
        """Compare with the weighted mean of the videos and the words, which count as one more video."""
        size, known = bags.log_size(self._videos), self._vocabulary.known(words) if words else videos[:0]
        terms, values = bags.mix(self._bags, size, self._metric, videos, weights, known)
        if not len(terms):
            return None
        wanted = Wanted(terms, values, size, self._metric)
        score = partial(compare, self._bags, wanted)
        if not count:
            return Opinion(videos[:0], score)
        if narrow is not None:
            return Opinion(_most_alike(self._bags, wanted, narrow, allowed, count), score)
        budget = POSTINGS_READ + POSTINGS_PER_PROPOSAL * count
        return Opinion(_search(self._bags, self._postings, wanted, allowed, count, budget), score)

    def _store(self, videos: np.ndarray, terms: np.ndarray, bounds: np.ndarray) -> None:
        numbers, vocabulary = int(videos.max()) + 1, len(self._vocabulary)
        bare = np.count_nonzero(bounds[2::4] - bounds[:-1:4] < bags.WELL_DESCRIBED)
        room = self._entries + len(terms) + int(bare) * bags.BORROWED
        self._bags = Bags(*map(with_room, self._bags, (numbers, room, room, *[vocabulary] * 3)))
        self._count(videos, -1)
        self._entries = bags.append(self._bags, self._entries, videos, terms, bounds, PART_WEIGHTS)
        self._count(videos, +1)
        self._channels = with_room(self._channels, numbers)
        self._channels[videos] = self._bags.spans[videos, CHANNEL]

    def _count(self, videos: np.ndarray, step: int) -> None:
        spans = self._bags.spans[videos]
        self._videos += step * int(np.count_nonzero(spans[:, OWN_END] > spans[:, START]))
        bags.count_terms(self._bags, videos, step)

    def _compact(self) -> None:
        """Drop the entries that changed videos left behind."""
        spans = self._bags.spans.copy()
        lengths = spans[:, ROOM_END] - spans[:, START]
        if (kept := int(lengths.sum())) < self._entries:
            shifts = spans[:, START] - (np.cumsum(lengths) - lengths)
            sources = np.repeat(shifts, lengths) + np.arange(kept)
            spans[:, [START, OWN_END, END, ROOM_END]] -= shifts[:, None]
            terms, frequencies = self._bags.terms[sources], self._bags.frequencies[sources]
            self._bags = self._bags._replace(spans=spans, terms=terms, frequencies=frequencies)
            self._entries = kept

    def _lean_on_channels(self, videos: np.ndarray) -> None:
        """Fill out those with little metadata from the newest videos of their channel that have some."""
        spans, channels = self._bags.spans, self._channels
        borrowers = videos[spans[videos, ROOM_END] > spans[videos, OWN_END]]
        if not len(borrowers):
            return
        borrowers = borrowers[np.argsort(channels[borrowers], kind="stable")]
        wanted = channels[borrowers]
        lenders = np.flatnonzero(np.isin(channels, wanted, kind="sort" if len(wanted) < 16 else "table"))
        lenders = lenders[spans[lenders, DESCRIBED] > 0]
        lenders = lenders[np.argsort(channels[lenders], kind="stable")]
        first, last = (np.searchsorted(channels[lenders], wanted, side) for side in ("left", "right"))
        ranges = np.stack([np.maximum(first, last - bags.LENDERS), last])
        bags.lend(self._bags, bags.log_size(self._videos), borrowers, lenders, ranges)
