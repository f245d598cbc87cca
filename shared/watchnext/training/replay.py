"""History played through the serving code, with a dict in place of Redis."""

from collections.abc import Container, Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from watchnext.archive.history import History
from watchnext.archive.rows import frame_events
from watchnext.events import Event
from watchnext.funnel.funnel import Funnel
from watchnext.funnel.query import Query
from watchnext.funnel.request import ListRequest
from watchnext.funnel.rules import DISLIKES_WEIGHED
from watchnext.funnel.sources import co_views
from watchnext.live.history import weigh_views
from watchnext.live.jit import kernel
from watchnext.log.records import Placed, Record
from watchnext.processing.processor import Processor
from watchnext.profiles import digest, group_labels
from watchnext.settings import Settings
from watchnext.store import keys
from watchnext.store.base import Write
from watchnext.store.memory import MemoryStore
from watchnext.store.mirror import Mirror
from watchnext.store.viewers import Viewer
from watchnext.training.dataset import Dataset

LOAD_AT_ONCE, VIDEOS_AT_ONCE = 100_000, 10_000
MOST_WAITING_BYTES = 200_000_000
SEED_TOUCHES = 3 * co_views.SEEDS  # some are bounces, and some videos come twice
# A viewer's own events hardly change their candidates' counts, so a list may be this many events old.
REFRESH_EVERY = 100
# Who may see a video today says nothing about what was watched then.
TODAYS_RESTRICTIONS = ("hidden", "min_age", "audiences")


SEEN_FIELDS = {
    "viewers": "i4",
    "videos": "i4",
    "times_ms": "i8",
    "ratings": "f4",
    "fractions": "f4",
    "weights": "f4",
}
SEEN = np.dtype(list(SEEN_FIELDS.items()))  # a view, as a `Dataset` holds it


@kernel
def _seen(entries: np.ndarray, viewer: int, durations: np.ndarray) -> np.ndarray:
    places, weights = weigh_views(entries)
    views = np.empty(len(places), SEEN)
    for at, place in enumerate(places):
        entry, view = entries[place], views[at]
        view["viewers"], view["videos"], view["times_ms"] = viewer, entry["video"], entry["time_ms"]
        fraction = np.fmax(entry["fraction"], entry["seconds"] / durations[entry["video"]])
        view["ratings"] = entry["rating"]
        view["fractions"] = np.minimum(fraction, 1)
        view["weights"] = weights[at]
    return views


def _unrestricted(video: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in video.items() if name not in TODAYS_RESTRICTIONS}


def seeds_of(past: pl.DataFrame, played: pl.DataFrame) -> set[str]:
    """At least the videos whose top lists are read while these events are played."""
    theirs = past.lazy().filter(pl.col("user_id").is_in(played["user_id"].unique().implode()))
    unseen = pl.col("type").is_in(["impression", "search"])
    touches = theirs.filter(~unseen).select("user_id", "video_id", "type")
    latest = touches.unique(keep="last", maintain_order=True).group_by("user_id").tail(SEED_TOUCHES)
    parts = latest, touches.filter(type="dislike"), played.lazy().drop_nulls("video_id")
    return set(pl.concat(part.select("video_id") for part in parts).unique().collect()["video_id"])


class Replay:
    def __init__(self, history: History, settings: Settings, seeds: Container[str] | None = None) -> None:
        """With `seeds`, only those videos get rows, which on a large site saves most of the memory."""
        self.store = MemoryStore()
        self.mirror = Mirror(self.store)
        self.funnel = Funnel(self.mirror, settings)
        self.processor = Processor(self.mirror, settings, shards=1, only_rows=seeds)
        self._offset = self._events_applied = 0
        self._refreshed_at: dict[int, int] = {}
        self._user_ids: dict[str, None] = {}
        self._searches: list[Event] = []
        videos = map(_unrestricted, filter(None, history.videos.values()))
        while part := list(islice(videos, VIDEOS_AT_ONCE)):
            self._apply(Record(1, videos=part))
        self._apply(Record(1, profiles=list(history.profiles.values())))

    def _apply(self, record: Record) -> None:
        self.processor.apply({0: self._offset}, {0: self._offset + 1}, [Placed(0, self._offset, record)])
        self._offset += 1
        self._events_applied += len(record.events)
        self._user_ids.update(dict.fromkeys(event.user_id for event in record.events))
        self._searches += [event for event in record.events if event.type == "search"]

    def _refresh_stale(self, videos: list[int]) -> None:
        """Only the top lists that a request is about to read, which is far fewer than have changed."""
        due = self._events_applied - REFRESH_EVERY
        if stale := [video for video in set(videos) if self._refreshed_at.get(video, due) <= due]:
            self.processor.refresher.refresh(0, stale)
            self._refreshed_at.update(dict.fromkeys(stale, self._events_applied))

    def load(self, events: pl.DataFrame) -> None:
        """Apply events in bulk."""
        refresher = self.processor.refresher
        for part in events.iter_slices(LOAD_AT_ONCE):
            self._apply(Record(1, events=frame_events(part)))
            self.mirror.catch_up()
            self.store.commit(Write(trims={keys.FEED: self.mirror.position}))
            refresher.follow([0])
            while refresher.waiting_bytes > MOST_WAITING_BYTES:
                refresher.step([0])
        refresher.finish()

    def play(self, events: pl.DataFrame, stops: np.ndarray) -> Iterator[tuple[int, Event]]:
        """Apply events in order, pausing just before each one at the places in `stops`."""
        played, unplayed = 0, frame_events(events)
        for stop in stops.tolist():
            if stop > played:
                self._apply(Record(1, events=unplayed[played:stop]))
                played = stop
            yield stop, unplayed[stop]
        self._apply(Record(1, events=unplayed[played:]))

    def query(self, event: Event, **parameters: Any) -> Query:
        """The playlist request that this event's viewer would have made just before it."""
        funnel, request = self.funnel, ListRequest(user_id=event.user_id, **parameters)
        query = funnel.make_query("playlist", request, funnel.read_viewer(event.user_id), event.time_ms)
        self._refresh_stale(
            query.seeds[-co_views.SEEDS :].tolist() + query.disliked[-DISLIKES_WEIGHED:].tolist()
        )
        query.tops.follow(self.store.get([keys.TOPS_STAMP])[0])
        return query

    def viewer(self, user_id: str) -> Viewer:
        return Viewer.unpack(self.store.get([keys.viewer(digest(user_id))])[0])

    def dataset(self) -> Dataset:
        """The views so far. Its video rows are the mirror's numbers."""
        self.funnel.catch_up()
        catalog, user_ids = self.funnel.catalog, list(self._user_ids)
        histories, groups = [], {}
        for row, user_id in enumerate(user_ids):
            viewer = self.viewer(user_id)
            histories.append(_seen(viewer.entries, row, catalog.duration).tobytes())
            if labels := group_labels(viewer.extras.profile):
                groups[row] = labels
        views = np.frombuffer(b"".join(histories), SEEN)
        del histories
        order = np.argsort(views["times_ms"], kind="stable")
        rows = {user_id: row for row, user_id in enumerate(user_ids)} if self._searches else {}
        return Dataset(
            video_ids=list(self.mirror.video_ids),
            user_ids=user_ids,
            **{name: views[name][order] for name in SEEN_FIELDS},
            catalog=catalog.videos.copy(),
            groups=groups,
            searches=[(rows[event.user_id], event.time_ms, event.query or "") for event in self._searches],
        )
