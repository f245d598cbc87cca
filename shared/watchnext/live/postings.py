"""An inverted index: for each term, a chain through the videos that have it, the latest posted first."""

from typing import NamedTuple

import numpy as np

from watchnext.live.growing import with_room
from watchnext.live.jit import int64, kernel
from watchnext.live.tables import assign_rows
from watchnext.live.top import best_first, highest

POSTING = np.dtype([("video", np.int32), ("value", np.float32), ("next", np.int32)])
LEADING_TERMS = 6  # no term may use more than its share of the budget among this many
MOST_TERMS = 100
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


class Postings(NamedTuple):
    entries: np.ndarray = np.zeros(0, POSTING)
    heads: np.ndarray = np.zeros(0, np.int32)  # by term
    valid_from: np.ndarray = np.zeros(0, np.int32)  # by video: its earlier postings are withdrawn
    slots: np.ndarray = np.zeros(0, np.int32)  # scratch space by video
    used: int = 0


def repost(
    old: Postings, changed: np.ndarray, videos: np.ndarray, terms: np.ndarray, values: np.ndarray
) -> Postings:
    """Withdraw what the changed videos had, and post these entries of theirs."""
    video_count, used = int(changed.max(initial=0)) + 1, old.used + len(terms)
    heads = with_room(old.heads, int(terms.max(initial=0)) + 1, fill=-1)
    new = Postings(
        with_room(old.entries, used),
        heads,
        with_room(old.valid_from, video_count),
        with_room(old.slots, video_count),
        used,
    )
    new.valid_from[changed] = old.used
    # Each chain gets its highest values at the front and its postings side by side in memory.
    order = np.argsort(terms + values / (values + 1.0).astype(np.float64))
    _push(new.entries, heads, old.used, videos[order], terms[order], values[order])
    return new


@kernel
def shortlist(
    postings: Postings, terms: np.ndarray, weights: np.ndarray, allowed: np.ndarray, budget: int, count: int
) -> np.ndarray:
    """The allowed videos with the highest inner products over `budget` postings, heaviest terms first."""
    entries, heads, valid_from, slots, _ = postings
    visits, amounts, hits = np.empty(budget + 1, np.int32), np.empty(budget + 1, np.float32), 0
    steps, heaviest = budget * STEPS_PER_HIT, best_first(weights.view(np.int32), int64(MOST_TERMS))
    for rank, place in enumerate(heaviest):
        sharers = min(len(heaviest) - rank, LEADING_TERMS)
        most_hits, steps_floor = hits + (budget - hits) // sharers, steps - steps // sharers
        at = heads[terms[place]] if terms[place] < len(heads) else -1
        while at >= 0 and hits < most_hits and steps > steps_floor:
            video = entries[at]["video"]
            visits[hits], amounts[hits] = video, weights[place] * entries[at]["value"]
            hits += allowed[video] & (at >= valid_from[video])
            at, steps = entries[at]["next"], steps - 1
    videos = assign_rows(visits[:hits], slots)
    products = np.zeros(len(videos), np.float32)
    for hit in range(hits):
        products[slots[visits[hit]]] += amounts[hit]
    best = highest(products.view(np.int32), count)  # the bits of positive numbers are keys already
    for at, row in enumerate(best):
        best[at] = videos[row]
    return best
