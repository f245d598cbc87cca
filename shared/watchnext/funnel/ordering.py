"""A list's items, and putting them in order with variety across channels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from watchnext.live.jit import kernel

MOST_IN_A_ROW, MOST_IN_TEN = 3, 5
CROWDING = 12.0  # log-odds: more than a usual lead, and less than a match with the viewer's search


@dataclass(slots=True)
class Pick:
    video: int
    score: float
    reason: str
    more: dict[str, Any] = field(default_factory=dict)  # further fields of the reply's item


def videos_of(picks: list[Pick]) -> np.ndarray:
    return np.array([pick.video for pick in picks], np.int32)


@kernel
def chances(finals: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """From log-odds: each pick's share among all the candidates."""
    total, shares = 0.0, np.empty(len(finals))
    for score in scores:
        total += np.exp(score - finals[0])
    for place, final in enumerate(finals):
        shares[place] = np.exp(final - finals[0]) / total
    return shares


@kernel
def pick_varied(
    scores: np.ndarray, channels: np.ndarray, same_channel: float, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The best places, and their final scores, which never rise.

    Each pick adds `same_channel` to the rest of its channel. Unless that is 0, a channel that has had
    too many of the latest picks also gives way to the others.
    """
    left, count = scores.astype(np.float64), min(count, len(scores))
    places, finals, picked = np.empty(count, np.int64), np.empty(count), np.empty(count, np.int32)
    for pick in range(count):
        crowded = in_a_row = -2  # no channel
        if same_channel:
            for back in range(max(pick - 9, 0), pick):
                times = 0
                for other in range(back, pick):
                    times += picked[other] == picked[back]
                if picked[back] >= 0 and times >= MOST_IN_TEN:
                    crowded = picked[back]
                if picked[back] >= 0 and times == pick - back == MOST_IN_A_ROW:
                    in_a_row = picked[back]
        best, highest = 0, -np.inf
        for place in range(len(left)):
            score = left[place] - CROWDING * ((channels[place] == crowded) | (channels[place] == in_a_row))
            if score > highest:
                best, highest = place, score
        places[pick], picked[pick] = best, channels[best]
        finals[pick], left[best] = min(left[best], finals[pick - 1]) if pick else left[best], -np.inf
        if picked[pick] >= 0:
            for place in range(len(left)):
                if channels[place] == picked[pick]:
                    left[place] += same_channel
    return places, finals
