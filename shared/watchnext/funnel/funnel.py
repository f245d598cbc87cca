"""A request's way to a list."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from watchnext.funnel.alone import alone
from watchnext.funnel.catalog import Catalog
from watchnext.funnel.cursors import read_cursor, write_cursor
from watchnext.funnel.fresh import give_fresh_share
from watchnext.funnel.leftovers import leftovers
from watchnext.funnel.ordering import Pick, videos_of
from watchnext.funnel.query import DAY_MS, NO_VIDEOS, Query, make_query
from watchnext.funnel.request import ListName, ListRequest
from watchnext.funnel.resuming import next_episodes, unfinished_views
from watchnext.funnel.scoring import Scoring
from watchnext.funnel.selection import Selections
from watchnext.funnel.sources.trained import Binding
from watchnext.models.model import Model
from watchnext.processing.viewers import apply_changes
from watchnext.profiles import digest
from watchnext.settings import Settings
from watchnext.store import keys
from watchnext.store.mirror import Mirror
from watchnext.store.tops import TopLists
from watchnext.store.viewers import Viewer, unpack_pending


class Page(NamedTuple):
    picks: list[Pick]
    next: str | None


class Funnel:
    """Good for one epoch of the store, as its mirror is."""

    def __init__(self, mirror: Mirror, settings: Settings) -> None:
        self.mirror, self._settings = mirror, settings
        self.catalog = Catalog(mirror, settings)
        self._selections = Selections(self.catalog, settings.rules)
        self._tops = TopLists(mirror.store)
        self.use(None)

    def use(self, model: Model | None) -> None:
        self.model = model
        self.scoring = Scoring(Binding(model, self.mirror) if model else None, self._settings.rules)

    def read_viewers(
        self, user_ids: Sequence[str | None], playing: Iterable[str | None] = ()
    ) -> list[Viewer]:
        """Viewers as of every acknowledged change.

        The same round trip brings everything else up to date, and fetches the top lists of what is playing.
        """
        digests, numbers = [digest(user_id) for user_id in user_ids if user_id], self.mirror.numbers
        videos = [numbers[video_id] for video_id in playing if video_id in numbers]
        wanted = [*map(keys.top, videos), *map(keys.viewer, digests), *map(keys.pending, digests)]
        feed_end, tops_stamp, *values = self.mirror.store.get([keys.FEED_END, keys.TOPS_STAMP, *wanted])
        self._tops.follow(tops_stamp)
        self._tops.keep(videos, values)
        del values[: len(videos)]
        self.mirror.follow(feed_end)
        self._follow_mirror()
        known = map(self._viewer, values, values[len(digests) :])
        return [next(known) if user_id else Viewer() for user_id in user_ids]

    def _follow_mirror(self) -> None:
        self.catalog.catch_up()
        if self.scoring.binding:
            self.scoring.binding.catch_up()

    def _viewer(self, stored: bytes | None, pending: bytes | None) -> Viewer:
        viewer = Viewer.unpack(stored)
        if pending:
            apply_changes([viewer], [unpack_pending(pending)], self.mirror.numbers, self._settings)
        return viewer

    def read_viewer(self, user_id: str | None) -> Viewer:
        return self.read_viewers([user_id])[0]

    def catch_up(self) -> None:
        self.read_viewers([])

    def page(self, name: ListName, request: ListRequest, viewer: Viewer, now_ms: int) -> Page:
        shown, stored_as, stored = read_cursor(request.cursor, self.mirror)
        query = self.make_query(name, request, viewer, now_ms, shown)
        picks = self.pick(name, query, request.count + 1)  # one more tells whether a next page exists
        if request.explain:
            for pick in picks:  # those that a rule placed, and no source scored
                rule = pick.reason.replace(" ", "_")
                pick.more.setdefault("explain", {"sources": {}, "rules": {rule: 1.0}})
        if len(picks) <= request.count:
            return Page(picks, None)
        picks = picks[: request.count]
        shown = np.concatenate((shown, videos_of(picks))) if len(shown) else videos_of(picks)
        return Page(picks, write_cursor(shown, stored_as, stored, self.mirror))

    def make_query(
        self, name: ListName, request: ListRequest, viewer: Viewer, now_ms: int, shown: np.ndarray = NO_VIDEOS
    ) -> Query:
        self._follow_mirror()  # another request may have moved it since the viewer was read
        selection = self._selections.get(request, viewer.extras.profile.get("age") or 0, now_ms)
        if (days := request.rewatch_after_days) is None:
            days = self._settings.rewatch_after_days
        rewatch_before_ms = -1 if days is None else now_ms - int(days * DAY_MS)
        return make_query(name, request, viewer, selection, self._tops, shown, rewatch_before_ms)

    def pick(self, name: ListName, query: Query, count: int) -> list[Pick]:
        if name == "continue":
            return unfinished_views(query, count)
        picks = next_episodes(query, count) if name == "playlist" else []
        if len(picks) == count:
            return picks
        if picks:
            query.masks.forbid(videos_of(picks))
        wanted = count - len(picks)
        if method := query.request.method or (name == "trending" and "trending"):
            ranked = alone(query, self.scoring.sources, method, wanted)
        else:
            ranked = self.scoring.blend(query, name == "related", wanted)
            if name != "related":
                give_fresh_share(query, ranked, wanted - 1, self._settings.rules)
        for pick in picks if ranked else ():  # so that scores never rise along a list
            pick.score = max(pick.score, ranked[0].score)
        picks += ranked
        if len(picks) < count:
            listed = {pick.video: pick for pick in picks}
            query.masks.forbid(videos_of(picks))
            floor = min(picks[-1].score, 0.0) if picks else 0.0
            for pick in leftovers(query, count, name == "playlist", None if method else self._settings.rules):
                pick.score = floor
                listed.setdefault(pick.video, pick)
                if len(listed) == count:
                    break
            picks = list(listed.values())
        return picks[:count]
