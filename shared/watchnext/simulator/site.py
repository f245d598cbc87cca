"""The simulated site as the product sees it: frames of videos, users and events."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from watchnext.errors import BadInput
from watchnext.simulator.audience import Audience, user_ids
from watchnext.simulator.behaviour import NOTHING, Behaviour, Views
from watchnext.simulator.uploads import Uploads, video_ids

DAY_MS = 86_400_000
BACK_CATALOGUE_SHARE = 0.7
BACK_CATALOGUE_MS = 365 * DAY_MS
EVENTS_A_SESSION = 6  # a little over the true mean
PAUSE_MS = 3000


class Site:
    """A site that has been open for `days` at `now_ms`. The same arguments and calls give the same frames.

    Columns have the product's field names, with times in Unix milliseconds, so `to_dicts()` gives rows
    for the HTTP routes.
    """

    def __init__(self, *, videos: int, viewers: int, now_ms: int, days: float = 30, seed: int = 0) -> None:
        if videos < 1 or viewers < 1 or days <= 0:
            raise BadInput(f"A site needs videos, viewers and days, but got {videos}, {viewers} and {days}.")
        self._rng = rng = np.random.default_rng(seed)
        self._opened_ms, self._now_ms = now_ms - round(days * DAY_MS), now_ms
        recent = int(videos * (1 - BACK_CATALOGUE_SHARE))
        back_catalogue = rng.integers(self._opened_ms - BACK_CATALOGUE_MS, self._opened_ms, videos - recent)
        published_ms = np.concatenate([back_catalogue, rng.integers(self._opened_ms, now_ms, recent)])
        self._uploads = Uploads(np.sort(published_ms), rng)
        self._audience = Audience(viewers, self._uploads, rng)
        self._behaviour = Behaviour(self._uploads, self._audience, rng)
        self._playing = np.full(viewers, NOTHING)

    def videos(self) -> pl.DataFrame:
        return self._uploads.frame()

    def users(self) -> pl.DataFrame:
        return self._audience.frame()

    def history(self, events: int) -> pl.DataFrame:
        """That many events from the site's days so far, oldest first."""
        steps = [self._events(self._behaviour.watch(*np.empty((3, 0), int)))]
        while (missing := events - sum(map(len, steps))) > 0:
            steps += self._sessions(missing // EVENTS_A_SESSION + 1)
        return _named(pl.concat(steps).head(events))

    def live(self, views: int, now_ms: int) -> pl.DataFrame:
        """Up to that many viewers each watch one more video now, going on from their last call's."""
        viewers = np.unique(self._audience.draw(views))
        times_ms = np.full(len(viewers), now_ms)
        return self._go_on(self._behaviour.watch(viewers, self._playing[viewers], times_ms))

    def autoplay(self, user_id: str, offered: Sequence[str], now_ms: int) -> pl.DataFrame:
        """A viewer plays the first of these videos that is the site's own. No events if none is."""
        own = video_ids(np.arange(len(self._uploads.videos)))
        videos = np.array([row for row in map(own.index_of, offered) if row is not None][:1], int)
        viewers = np.full_like(videos, user_ids(np.arange(len(self._audience))).index_of(user_id))
        return self._go_on(self._behaviour.play(viewers, videos, np.full_like(videos, now_ms)))

    def upload(self, count: int, now_ms: int) -> pl.DataFrame:
        """New videos, which later calls of `live` may watch."""
        first = len(self._uploads.videos)
        self._uploads.add(np.full(count, max(now_ms, self._uploads.published_ms[-1])))
        return self._uploads.frame(first)

    def _go_on(self, seen: Views) -> pl.DataFrame:
        self._playing[seen.viewers] = np.where(seen.stays & ~seen.bounced, seen.videos, NOTHING)
        return _named(self._events(seen))

    def _sessions(self, count: int) -> list[pl.DataFrame]:
        """The events of that many sessions: all their first videos, then all their second, and so on."""
        viewers, previous = self._audience.draw(count), np.full(count, NOTHING)
        times_ms = np.sort(self._rng.integers(self._opened_ms, self._now_ms, count))
        steps = []
        while len(viewers):
            seen = self._behaviour.watch(viewers, previous, times_ms)
            steps.append(self._events(seen))
            times_ms = times_ms + (seen.seconds * 1000).astype(int) + PAUSE_MS
            stays = seen.stays & (times_ms < self._now_ms)
            previous = np.where(seen.bounced, NOTHING, seen.videos)
            viewers, previous, times_ms = viewers[stays], previous[stays], times_ms[stays]
        return steps

    @staticmethod
    def _events(seen: Views) -> pl.DataFrame:
        views = pl.DataFrame({"viewer": seen.viewers, "video": seen.videos, "timestamp": seen.times_ms})
        return pl.concat(
            [
                views.with_columns(type=pl.lit("watch"), watch_seconds=seen.seconds),
                views.filter(seen.liked).with_columns(type=pl.lit("like")),
                views.filter(seen.disliked).with_columns(type=pl.lit("dislike")),
            ],
            how="diagonal",
        )


def _named(events: pl.DataFrame) -> pl.DataFrame:
    events = events.sort("timestamp", maintain_order=True)
    return events.select(
        user_ids(events["viewer"].to_numpy()).alias("user_id"),
        video_ids(events["video"].to_numpy()).alias("video_id"),
        "type",
        "timestamp",
        "watch_seconds",
    )
