"""Each video's terms, and TF-IDF arithmetic on them.

Only term frequencies are stored. Rarity is applied as they are read, so it is never out of date.
"""

from math import log, sqrt
from typing import NamedTuple

import numpy as np

from watchnext.live.jit import kernel
from watchnext.live.tally import add, entries, new_tally, slot_of

# Columns of `Bags.spans`. After a video's own terms come those borrowed from its channel, then spare room.
START, OWN_END, END, ROOM_END, CHANNEL, DESCRIBED = range(6)
NO_CHANNEL = 0  # the column holds the channel's term plus one
WELL_DESCRIBED, BORROWED, LENDERS = 4, 12, 64
COSINE, DOT, EUCLIDEAN = range(3)


class Bags(NamedTuple):
    spans: np.ndarray  # int64, a row for each video number
    terms: np.ndarray  # int32
    frequencies: np.ndarray  # float32, beside `terms`
    counts: np.ndarray  # int32 by term: the videos that have it as their own
    log_counts: np.ndarray  # float32


def log_size(videos: int) -> float:
    """A term's rarity is this less its log count. A term that every video has keeps a little."""
    return log(1.05 * max(videos, 1))


@kernel
def count_terms(bags: Bags, videos: np.ndarray, step: int) -> None:
    spans, terms, _, counts, log_counts = bags
    for video in videos:
        for term in terms[spans[video, START] : spans[video, OWN_END]]:
            counts[term] += step
            log_counts[term] = log(max(counts[term], 1))


@kernel
def append(
    bags: Bags, used: int, videos: np.ndarray, found: np.ndarray, bounds: np.ndarray, part_weights: np.ndarray
) -> int:
    """Store what `Vocabulary.learn` found, from entry `used` on. Returns the entries now in use."""
    spans, terms, frequencies, _, _ = bags
    for place, video in enumerate(videos):
        edges = bounds[4 * place : 4 * place + 5]
        keys, sums = new_tally(edges[4] - edges[0])
        for part in range(4):
            for term in found[edges[part] : edges[part + 1]]:
                add(keys, sums, term, part_weights[part])
        span = spans[video]
        span[START] = used
        for slot in range(len(keys)):
            if keys[slot] >= 0:
                terms[used], frequencies[used] = keys[slot], sqrt(sums[slot])
                used += 1
        span[OWN_END] = span[END] = used
        span[CHANNEL] = found[edges[3]] + 1 if edges[4] > edges[3] else NO_CHANNEL
        span[DESCRIBED] = min(edges[2] - edges[0], WELL_DESCRIBED)
        if span[CHANNEL] != NO_CHANNEL and span[DESCRIBED] < WELL_DESCRIBED:
            used += BORROWED
        span[ROOM_END] = used
    return used


@kernel
def lend(bags: Bags, size: float, borrowers: np.ndarray, lenders: np.ndarray, ranges: np.ndarray) -> None:
    """Give each borrower the strongest terms of the average of its range of lenders. Both go by channel."""
    spans, terms, frequencies, _, log_counts = bags
    channel, lent, amounts = NO_CHANNEL, terms[:0], frequencies[:0]
    for place, video in enumerate(borrowers):
        first, last = ranges[0, place], ranges[1, place]
        if spans[video, CHANNEL] != channel:
            total = 0
            for lender in lenders[first:last]:
                total += spans[lender, OWN_END] - spans[lender, START]
            keys, sums = new_tally(total)
            for lender in lenders[first:last]:
                for at in range(spans[lender, START], spans[lender, OWN_END]):
                    add(keys, sums, terms[at], frequencies[at] / np.float32(last - first))
            lent, amounts = entries(keys, sums)
            for rank in range(min(BORROWED, len(lent))):
                for other in range(rank + 1, len(lent)):
                    strength = amounts[other] * (size - log_counts[lent[other]])
                    if strength > amounts[rank] * (size - log_counts[lent[rank]]):
                        lent[rank], lent[other] = lent[other], lent[rank]
                        amounts[rank], amounts[other] = amounts[other], amounts[rank]
            channel = spans[video, CHANNEL]
        span = spans[video]
        span[END] = span[OWN_END]
        for rank in range(min(BORROWED, len(lent))):
            if lent[rank] not in terms[span[START] : span[OWN_END]]:
                terms[span[END]] = lent[rank]
                frequencies[span[END]] = amounts[rank] * (1 - span[DESCRIBED] / WELL_DESCRIBED)
                span[END] += 1


@kernel
def weigh(
    bags: Bags, size: float, videos: np.ndarray, weights: np.ndarray, unit_length: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The videos' TF-IDF vectors times their weights, as the video, term and value of each entry."""
    spans, terms, frequencies, _, log_counts = bags
    total = 0
    for video in videos:
        if video < len(spans):
            total += spans[video, END] - spans[video, START]
    owners, found, values = np.empty(total, np.int32), np.empty(total, np.int32), np.empty(total, np.float32)
    filled = 0
    for place, video in enumerate(videos):
        if video < len(spans):
            first, square = filled, 0.0
            for at in range(spans[video, START], spans[video, END]):
                owners[filled], found[filled] = video, terms[at]
                values[filled] = frequencies[at] * (size - log_counts[terms[at]])
                square += values[filled] ** 2
                filled += 1
            for at in range(first, filled):
                values[at] *= weights[place] / sqrt(square) if unit_length else weights[place]
    return owners, found, values


@kernel
def compare(
    bags: Bags,
    size: float,
    keys: np.ndarray,
    sums: np.ndarray,
    length: float,
    metric: int,
    videos: np.ndarray,
) -> np.ndarray:
    """Each video's similarity to a query, given as a tally and its length. 0 where they share no term."""
    spans, terms, frequencies, _, log_counts = bags
    scores = np.zeros(len(videos), np.float32)
    for place, video in enumerate(videos):
        if video >= len(spans):
            continue
        product = square = 0.0
        for at in range(spans[video, START], spans[video, END]):
            value = frequencies[at] * (size - log_counts[terms[at]])
            product += value * sums[slot_of(keys, terms[at])]
            square += value * value
        if product <= 0:
            continue
        if metric == COSINE:
            scores[place] = product / (length * sqrt(square))
        elif metric == DOT:
            scores[place] = product
        else:
            scores[place] = 1 / (1 + sqrt(max(length * length + square - 2 * product, 0)))
    return scores
