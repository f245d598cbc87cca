"""Asking contenders for playlists during a replay. `evaluate` and the trainer's gate both judge by this."""

from collections import defaultdict
from itertools import cycle
from typing import NamedTuple

import numpy as np

from watchnext.events import Event
from watchnext.funnel.request import MethodName
from watchnext.funnel.scoring import Scoring
from watchnext.live.history import VIEWED
from watchnext.training.replay import Replay


class Contender(NamedTuple):
    scoring: Scoring
    method: MethodName | None = None


class Results(NamedTuple):
    lists: dict[str, np.ndarray]  # by contender: a row of k videos for each case, padded with -1
    upcoming: np.ndarray  # each case's next k views, padded with -2
    viewers: np.ndarray


class Trial:
    def __init__(
        self, replay: Replay, contenders: dict[str, Contender], k: int, after_ms: int = -1, every: int = 1
    ) -> None:
        """It scores one in `every` of the events that are later than `after_ms`."""
        self._after_ms, self._turns = after_ms, cycle(range(every))
        self._replay, self._contenders, self._k = replay, contenders, k
        self._events: list[Event] = []
        self._lists: defaultdict[str, list[list[int]]] = defaultdict(list)

    def ask(self, event: Event) -> None:
        """Call just before the event is applied. Only a viewer with a past, starting a new video, counts."""
        if event.time_ms <= self._after_ms or next(self._turns):
            return
        funnel = self._replay.funnel
        viewer = funnel.read_viewer(event.user_id)
        viewed = viewer.entries["video"][viewer.entries["flags"] & VIEWED > 0]
        again = funnel.mirror.numbers.get(event.video_id or "") in viewed
        if again or event.type == "impression" or not len(viewed):
            return
        self._events.append(event)
        serving = funnel.scoring
        for name, (scoring, method) in self._contenders.items():
            funnel.scoring = scoring
            query = self._replay.query(event, method=method, count=self._k)
            videos = [pick.video for pick in funnel.pick("playlist", query, self._k + 1)[: self._k]]
            self._lists[name].append(videos + [-1] * (self._k - len(videos)))
        funnel.scoring = serving

    def results(self) -> Results:
        """Call once the replay has passed every event. Cases that did not end in a view drop out."""
        numbers, kept, upcoming = self._replay.mirror.numbers, [], []
        later: dict[str, list[int]] = {}
        for case, event in reversed(list(enumerate(self._events))):
            entries, video = self._replay.viewer(event.user_id).entries, numbers[event.video_id or ""]
            if (entries["flags"][entries["video"] == video] & VIEWED).any():
                later[event.user_id] = [video, *later.get(event.user_id, [-2] * self._k)][: self._k]
                kept.append(case)
                upcoming.append(later[event.user_id])
        return Results(
            {name: np.array(self._lists[name], int).reshape(-1, self._k)[kept] for name in self._contenders},
            np.array(upcoming, int).reshape(-1, self._k),
            np.array([self._events[case].user_id for case in kept], object),
        )
