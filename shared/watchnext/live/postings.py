"""An inverted index: for each term, a chain through the videos that have it, the latest posted first."""

import numpy as np

from watchnext.live.growing import with_room
from watchnext.live.jit import kernel
from watchnext.live.tally import add, entries, new_tally

POSTING = np.dtype([("video", np.int32), ("value", np.float32), ("next", np.int32)])
LEADING_TERMS = 6  # no term may use more than its share of the budget among this many
STEPS_PER_HIT = 8  # how far to walk past videos that are filtered out


@kernel
def _push(
    postings: np.ndarray,
    heads: np.ndarray,
    at: int,
    videos: np.ndarray,
    terms: np.ndarray,
    values: np.ndarray,
) -> None:
    for place, term in enumerate(terms):
        posting = postings[at + place]
        posting["video"], posting["value"], posting["next"] = videos[place], values[place], heads[term]
        heads[term] = at + place


@kernel
def _gather(
    postings: np.ndarray,
    heads: np.ndarray,
    valid_from: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
    allowed: np.ndarray,
    budget: int,
) -> tuple[np.ndarray, np.ndarray]:
    keys, sums = new_tally(min(budget, len(valid_from)))
    steps = budget * STEPS_PER_HIT
    for place, term in enumerate(terms):
        sharers = min(len(terms) - place, LEADING_TERMS)
        budget_floor, steps_floor = budget - budget // sharers, steps - steps // sharers
        at = heads[term] if term < len(heads) else -1
        while at >= 0 and budget > budget_floor and steps > steps_floor:
            video = postings[at]["video"]
            if video < len(allowed) and allowed[video] and at >= valid_from[video]:
                add(keys, sums, video, weights[place] * postings[at]["value"])
                budget -= 1
            steps -= 1
            at = postings[at]["next"]
    return entries(keys, sums)


class Postings:
    def __init__(self) -> None:
        self._postings, self._used = np.zeros(0, POSTING), 0
        self._heads = np.zeros(0, np.int32)
        self._valid_from = np.zeros(0, np.int32)  # by video: its earlier postings are withdrawn

    def replace(self, changed: np.ndarray, videos: np.ndarray, terms: np.ndarray, values: np.ndarray) -> None:
        """Withdraw what the changed videos had, and post these entries of theirs."""
        self._valid_from = with_room(self._valid_from, int(changed.max(initial=0)) + 1)
        self._valid_from[changed] = self._used
        self._heads = with_room(self._heads, int(terms.max(initial=0)) + 1, fill=-1)
        self._postings = with_room(self._postings, self._used + len(terms))
        # Each chain gets its highest values at the front and its postings side by side in memory.
        order = np.argsort(terms + values / (values + 1.0).astype(np.float64))
        _push(self._postings, self._heads, self._used, videos[order], terms[order], values[order])
        self._used += len(terms)

    def gather(
        self, terms: np.ndarray, weights: np.ndarray, allowed: np.ndarray, budget: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Allowed videos with their inner products, over at most `budget` postings, heaviest terms first."""
        order = np.argsort(-weights)
        return _gather(
            self._postings, self._heads, self._valid_from, terms[order], weights[order], allowed, budget
        )
