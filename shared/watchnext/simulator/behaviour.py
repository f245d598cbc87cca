"""What simulated viewers choose next, and how much of it they watch."""

from typing import NamedTuple

import numpy as np

from watchnext.simulator.audience import FAVOURITE_CHANNELS, FAVOURITE_TOPICS, Audience
from watchnext.simulator.uploads import COMPANIONS, Uploads

NOTHING = -1
FRESH_MS = 2 * 86_400_000


class Views(NamedTuple):
    viewers: np.ndarray
    videos: np.ndarray
    times_ms: np.ndarray
    seconds: np.ndarray
    liked: np.ndarray
    disliked: np.ndarray
    bounced: np.ndarray
    stays: np.ndarray  # whether the session goes on


class Behaviour:
    def __init__(self, uploads: Uploads, audience: Audience, rng: np.random.Generator) -> None:
        self._uploads, self._audience, self._rng = uploads, audience, rng

    def watch(self, viewers: np.ndarray, previous: np.ndarray, times_ms: np.ndarray) -> Views:
        """One view each. `previous` is the video that they have just enjoyed, or NOTHING."""
        return self.play(viewers, self._choose(viewers, previous, times_ms), times_ms)

    def play(self, viewers: np.ndarray, videos: np.ndarray, times_ms: np.ndarray) -> Views:
        """What each viewer makes of their video, whoever chose it."""
        uploads, rng, count = self._uploads, self._rng, len(viewers)
        to_taste = (self._audience.topics[viewers] == uploads.topic[videos, None]).any(axis=1)
        expected = uploads.videos["quality"][videos] + np.where(to_taste, 0.1, -0.2)
        enjoyment = expected + rng.normal(0, 0.15, count)
        bounced = enjoyment < 0.35
        watched = np.minimum(1, 1.15 * enjoyment) * uploads.videos["duration_seconds"][videos]
        seconds = np.where(bounced, rng.uniform(1, 5, count), watched).round(1)
        reacts, stays = rng.random(count) < 0.25, rng.random(count) < np.where(bounced, 0.65, 0.82)
        liked, disliked = reacts & (enjoyment > 0.85), reacts & (enjoyment < 0.15)
        return Views(viewers, videos, times_ms, seconds, liked, disliked, bounced, stays)

    def _choose(self, viewers: np.ndarray, previous: np.ndarray, times_ms: np.ndarray) -> np.ndarray:
        """Go down the habits: each takes its share of the viewers for whom no earlier one gave a video."""
        uploads, audience, rng = self._uploads, self._audience, self._rng
        out = np.searchsorted(uploads.published_ms, times_ms, side="right")
        fresh = np.searchsorted(uploads.published_ms, times_ms - FRESH_MS)
        zeros = np.zeros_like(out)
        chosen = np.full_like(out, NOTHING)
        anyone, following_on = np.ones(len(out), bool), previous != NOTHING

        def undecided(share: float, among: np.ndarray) -> np.ndarray:
            return np.flatnonzero(among & (chosen == NOTHING) & (rng.random(len(out)) < share))

        def take(who: np.ndarray, videos: np.ndarray) -> None:
            chosen[who] = np.where((videos < out[who]) & (videos != previous[who]), videos, NOTHING)

        who = undecided(0.75, following_on)
        take(who, uploads.next_episode[previous[who]])
        who = undecided(0.3, following_on)
        take(who, uploads.videos["companions"][previous[who], rng.integers(COMPANIONS, size=len(who))])

        channel = audience.channels[viewers, rng.integers(FAVOURITE_CHANNELS, size=len(out))]
        topic = audience.topics[viewers, np.minimum(rng.geometric(0.55, len(out)), FAVOURITE_TOPICS) - 1]
        for share, among, pool, groups, first in [
            (0.35, following_on, uploads.by_channel, uploads.videos["channel"][previous], zeros),
            (0.55, following_on, uploads.by_topic, uploads.topic[previous], zeros),
            (0.2, anyone, uploads.by_channel, channel, zeros),
            (0.2, anyone, uploads.by_topic, topic, fresh),
            (0.75, anyone, uploads.by_topic, topic, zeros),
        ]:
            who = undecided(share, among)
            take(who, pool.draw(groups[who], first[who], out[who], rng))
        who = undecided(1, anyone)
        chosen[who] = uploads.whole_site.draw(zeros[who], zeros[who], out[who], rng)
        return chosen
