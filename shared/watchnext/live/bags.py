"""Each video's terms, and TF-IDF arithmetic on them.

Only term frequencies are stored. Rarity is applied as they are read, so it is never out of date.
"""

from math import log, sqrt
from typing import NamedTuple

import numpy as np

from watchnext.live.jit import kernel
from watchnext.live.tally import add, entries, new_tally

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
    scratch: np.ndarray  # float32 by term, left all 0


class Wanted(NamedTuple):
    """What videos are compared with."""

    terms: np.ndarray  # distinct
    values: np.ndarray
    size: float  # `log_size` of the catalogue
    metric: int


def log_size(videos: int) -> float:
    """A term's rarity is this less its log count. A term that every video has keeps a little."""
    return log(1.05 * max(videos, 1))


@kernel
def count_terms(bags: Bags, videos: np.ndarray, step: int) -> None:
    spans, terms, _, counts, log_counts, _ = bags
    for video in videos:
        for term in terms[spans[video, START] : spans[video, OWN_END]]:
            counts[term] += step
            log_counts[term] = log(max(counts[term], 1))


@kernel
def append(
    bags: Bags, used: int, videos: np.ndarray, found: np.ndarray, bounds: np.ndarray, part_weights: np.ndarray
) -> int:
    """Store what `Vocabulary.learn` found, from entry `used` on. Returns the entries now in use."""
    spans, terms, frequencies = bags.spans, bags.terms, bags.frequencies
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
    spans, terms, frequencies, _, log_counts, _ = bags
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
    spans, terms, frequencies, _, log_counts, _ = bags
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
def mix(
    bags: Bags, size: float, metric: int, videos: np.ndarray, weights: np.ndarray, words: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The terms and values of the weighted mean of the videos and the words, which count as one more video."""
    _, found, values = weigh(bags, size, videos, weights, metric == COSINE)
    sums, terms, count, square = bags.scratch, np.empty(len(found) + len(words), np.int32), 0, 0.0
    for at, term in enumerate(found):
        terms[count] = term
        count += (sums[term] == 0) & (values[at] > 0)
        sums[term] += values[at]
    for term in words:
        square += (size - bags.log_counts[term]) ** 2
    for term in words:
        terms[count] = term
        count += sums[term] == 0
        sums[term] += (size - bags.log_counts[term]) / (sqrt(square) if metric == COSINE else 1)
    means, total = np.empty(count, np.float32), weights.sum() + (len(words) > 0)
    for at in range(count):
        means[at], sums[terms[at]] = sums[terms[at]] / total, 0
    return terms[:count], means


@kernel
def compare(bags: Bags, wanted: Wanted, videos: np.ndarray) -> np.ndarray:
    """Each video's similarity to what is wanted. 0 where they share no term."""
    spans, terms, frequencies, _, log_counts, asked = bags
    scores, own_square, size = np.zeros(len(videos), np.float32), 0.0, np.float32(wanted.size)
    for at, term in enumerate(wanted.terms):
        asked[term] = wanted.values[at]
        own_square += wanted.values[at] ** 2
    for place, video in enumerate(videos):  # only to fetch them: here the cache misses overlap, and below not
        if video < len(spans) and spans[video, START] < spans[video, END]:
            scores[place] = frequencies[spans[video, START]] + terms[spans[video, START]]
    for place, video in enumerate(videos):
        if video >= len(spans):
            continue
        product = square = 0.0
        for at in range(np.uint64(spans[video, START]), np.uint64(spans[video, END])):
            term = np.uint32(terms[at])
            value = frequencies[at] * (size - log_counts[term])
            product += value * asked[term]
            square += value * value
        if wanted.metric == COSINE:
            product /= sqrt(own_square * square) + 1e-30
        elif wanted.metric == EUCLIDEAN:
            product = (product > 0) / (1 + sqrt(max(own_square + square - 2 * product, 0)))
        scores[place] = product
    for term in wanted.terms:
        asked[term] = 0
    return scores
