"""The videos that pass a set of filters and the catalogue's restrictions, worked out once and reused."""

from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from watchnext.funnel.catalog import Catalog
from watchnext.funnel.masks import Masks
from watchnext.funnel.request import ListRequest
from watchnext.live.episodes import close_middles
from watchnext.live.standing import CHART_WIDTH, charts
from watchnext.live.tables import assign_rows, propose
from watchnext.settings import RuleSettings

KEPT_SELECTIONS = 128
NARROW = 2000  # up to this many videos, searching all of them beats using an index
CONTENDERS_A_CHART = 400
RANK_EVERY = 200  # views


class Filters(NamedTuple):
    categories: tuple[str, ...]
    channel: tuple[str, ...]
    language: tuple[str, ...]
    max_duration: float | None
    audiences: tuple[str, ...]
    age: int


class Selection:
    def __init__(self, catalog: Catalog, filters: Filters, rules: RuleSettings, now_ms: int) -> None:
        self.catalog, self.version, self.made_ms = catalog, catalog.version, now_ms
        self.visible = catalog.recommendable() & (catalog.min_age <= filters.age)  # whatever the filters
        self.visible &= catalog.for_everyone | self._labelled("audiences", filters.audiences)
        self.visible &= (catalog.published_ms <= now_ms) & (now_ms < catalog.until_ms)
        eligible = self.visible.copy()
        for name in ("categories", "channel", "language"):
            if labels := getattr(filters, name):
                eligible &= self._labelled(name, labels)
        if filters.max_duration is not None:
            eligible &= catalog.duration <= np.float32(filters.max_duration)
        stale_ms = catalog.published_ms + rules.fresh_seconds * 1000
        dates = (catalog.published_ms, catalog.until_ms, stale_ms)
        self.expires_ms = min(date[date > now_ms].min(initial=np.inf) for date in dates)

        self.eligible = eligible
        self.open = close_middles(eligible, catalog.first_episode, catalog.next_episode)
        self.videos = np.flatnonzero(eligible).astype(np.int32)
        self.narrow = self.videos if len(self.videos) <= NARROW else None
        self.is_fresh = eligible & (now_ms < stale_ms)
        self.fresh = np.flatnonzero(self.is_fresh).astype(np.int32)
        self.has_long = bool((catalog.duration[self.videos] >= rules.long_video_seconds).any())
        self._by_viewers, self._sorted_at = self.videos, -1
        self._leaders = self.videos
        self._ranked_at = self._all_ranked_at = 0  # in views
        self._ranked_in: tuple[object, int] | None = None
        self._charted, self._charted_at = (self.videos, self.videos), -1
        self._masks: Masks | None = None

    def _labelled(self, name: str, labels: tuple[str, ...]) -> np.ndarray:
        mask = np.zeros(len(self.catalog.status), bool)
        for label in labels:
            mask[list(self.catalog.labelled.get((name, label), ()))] = True
        return mask

    def by_viewers(self) -> np.ndarray:
        """The most viewed first, and of equals the newest. A large selection's order may lag a little."""
        mirror = self.catalog.mirror
        if self._sorted_at < 0 or mirror.position - self._sorted_at > len(self.videos) // 500:
            newest_first = self.videos[::-1]
            self._by_viewers = newest_first[np.argsort(-mirror.viewers[newest_first], kind="stable")]
            self._sorted_at = mirror.position
        return self._by_viewers

    def masks(self) -> Masks:
        """For one request. Those of the request before are void from here on."""
        self._masks = self._masks or Masks(self.open)
        self._masks.reset()
        return self._masks

    def charted(self) -> tuple[np.ndarray, np.ndarray]:
        """The videos that may head a chart, and their scores in each."""
        mirror = self.catalog.mirror
        if self._charted_at != mirror.position:
            videos = assign_rows(self._contenders(), mirror.slots)
            self._charted, self._charted_at = (videos, charts(videos, mirror.standing)), mirror.position
        return self._charted

    def _contenders(self) -> np.ndarray:
        """Those that headed a chart lately, and those viewed since. Some come twice."""
        if len(self.videos) <= CONTENDERS_A_CHART * 2:
            return self.videos
        mirror, recent = self.catalog.mirror, self.catalog.mirror.recent
        stale = recent.added - self._all_ranked_at > max(RANK_EVERY, len(self.videos) // 20)
        if stale or self._ranked_in != (recent, mirror.erased_at):
            self._rank(self.videos)
            self._all_ranked_at, self._ranked_in = recent.added, (recent, mirror.erased_at)
        since = recent.added - self._ranked_at
        contenders = np.concatenate((self._leaders, recent.views["video"][len(recent.views) - since :]))
        if since > RANK_EVERY:  # a video that nobody has viewed since can hardly have risen
            self._rank(assign_rows(contenders, mirror.slots))
        return contenders

    def _rank(self, videos: np.ndarray) -> None:
        mirror, quotas = self.catalog.mirror, np.full(CHART_WIDTH, CONTENDERS_A_CHART)
        self._leaders = np.unique(propose(videos, charts(videos, mirror.standing), quotas, self.eligible))
        self._ranked_at = mirror.recent.added


class Selections:
    def __init__(self, catalog: Catalog, rules: RuleSettings) -> None:
        self._catalog, self._rules = catalog, rules
        self._kept: OrderedDict[Filters, Selection] = OrderedDict()

    def get(self, request: ListRequest, age: int, now_ms: int) -> Selection:
        catalog = self._catalog
        old_enough_for = max(limit for limit in catalog.age_limits if limit <= age) if age else 0
        labels = request.category, request.channel, request.language
        filters = Filters(*labels, request.max_duration_seconds, request.audience, old_enough_for)
        kept = self._kept.pop(filters, None)
        if not (kept and kept.version == catalog.version and kept.made_ms <= now_ms < kept.expires_ms):
            kept = Selection(catalog, filters, self._rules, now_ms)
        self._kept[filters] = kept
        if len(self._kept) > KEPT_SELECTIONS:
            self._kept.popitem(last=False)
        return kept
