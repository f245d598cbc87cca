"""A model's methods as sources. The model has its own rows, which outlive Redis's video numbers."""

from weakref import WeakKeyDictionary

import numpy as np

from watchnext.funnel.query import Query
from watchnext.funnel.selection import Selection
from watchnext.funnel.sources.content import steering
from watchnext.live.jit import kernel
from watchnext.models.method import UNKNOWN_VIEWER, Allowed, Method, Opinion, Taste
from watchnext.models.model import Model
from watchnext.profiles import group_labels
from watchnext.store.mirror import Mirror

QUOTAS = {
    "candidate_net": 70,
    "wals": 30,
    "item_knn": 15,
    "user_knn": 15,
    "clusters": 10,
    "group_popular": 15,
}
SEARCHED_WHOLE = 4000  # up to this many rows, scoring all that a filter leaves beats using an index
REASONS = {
    "group_popular": "popular with viewers like you",
    "group_top_rated": "top rated by viewers like you",
    "user_knn": "viewers like you watched this",
    "clusters": "viewers like you watched this",
}


Filter = tuple[np.ndarray | None, float, np.ndarray | None]  # the last fields of `Allowed`


@kernel
def _known_rows(rows: np.ndarray, videos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    found, known, count = np.empty(len(videos), np.int32), np.empty(len(videos), np.bool_), 0
    for place, video in enumerate(videos):
        found[count], known[place] = rows[video], rows[video] >= 0
        count += known[place]
    return found[:count], known


@kernel
def _spread(scores: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A score for every video, where those that the model never met get the lowest one."""
    spread, lowest, at = np.empty(len(known), np.float32), scores.min() if len(scores) else 0.0, 0
    for place in range(len(known)):
        spread[place] = scores[at] if known[place] else lowest
        at += known[place]
    return spread


class Binding:
    """Translates between a model's rows and a mirror's numbers, as the mirror learns of videos."""

    def __init__(self, model: Model, mirror: Mirror) -> None:
        self.model, self._mirror = model, mirror
        self.numbers = np.full(len(model.video_rows), -1, np.int32)
        self.rows = np.empty(0, np.int32)
        self._matched = 0
        self._last: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
        self._filters: WeakKeyDictionary[Selection, Filter] = WeakKeyDictionary()
        self.catch_up()

    def catch_up(self) -> None:
        video_ids = self._mirror.video_ids
        if self._matched < len(video_ids) or len(self.rows) < self._mirror.room:
            self.rows = np.pad(self.rows, (0, self._mirror.room - len(self.rows)), constant_values=-1)
            for number in range(self._matched, len(video_ids)):
                if (row := self.model.video_rows.get(video_ids[number])) is not None:
                    self.rows[number], self.numbers[row] = row, number
            self._matched = len(video_ids)

    def known_rows(self, videos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the videos that the model knows, and which those are. Every method asks the same."""
        if not self._last or self._last[0] is not videos:
            self._last = videos, *_known_rows(self.rows, videos)
        return self._last[1:]

    def translate(self, query: Query) -> tuple[Taste, Allowed]:
        if not query.for_models:
            rows, known = _known_rows(self.rows, query.seeds)
            kept = known if len(rows) < len(known) else slice(None)
            extras, viewer = query.viewer.extras, UNKNOWN_VIEWER
            if extras.erased_ms <= self.model.trained_ms:
                viewer = self.model.viewer_rows.get(query.digest or "", UNKNOWN_VIEWER)
            groups = [*group_labels(extras.profile), *query.request.groups]
            taste = Taste(
                rows,
                query.weights[kept],
                query.ratings[kept],
                query.times_ms[kept],
                viewer,
                groups,
                steering(query)[0],
            )
            query.for_models = taste, Allowed(query.allowed, self.numbers, *self._filter(query.selection))
        return query.for_models

    def _filter(self, selection: Selection) -> Filter:
        if (known := self._filters.get(selection)) is None:
            rows = _known_rows(self.rows, selection.videos)[0]
            if len(rows) > len(self.numbers) / 2:
                known = None, 1.0, None
            elif len(rows) <= SEARCHED_WHOLE:
                known = rows, 1.0, None
            else:
                known = (
                    None,
                    len(rows) / len(self.numbers),
                    np.packbits(selection.eligible[self.numbers], bitorder="little"),
                )
            self._filters[selection] = known
        return known


class Trained:
    columns: tuple[str, ...] = ("score",)
    voice = 0.1  # a model scores every video, so a fair score is no evidence

    def __init__(self, name: str, method: Method, binding: Binding) -> None:
        self.name, self._method, self._binding = name, method, binding
        self.quotas = np.array([QUOTAS.get(name, 0)])

    def consider(self, query: Query, quotas: np.ndarray) -> Opinion | None:
        binding = self._binding
        if not (opinion := self._method.consider(*binding.translate(query), int(quotas[0]))):
            return None

        def score(videos: np.ndarray) -> np.ndarray:
            rows, known = binding.known_rows(videos)
            if len(rows) == len(videos):
                return opinion.score(rows)
            return _spread(opinion.score(rows) if len(rows) else np.empty(0, np.float32), known)

        return Opinion(binding.numbers.take(opinion.proposals), score)

    def reason(self, query: Query, video: int) -> str:
        return REASONS.get(self.name, "picked for you")
