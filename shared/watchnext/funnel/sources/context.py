"""Proposes nothing: tells the ranker about the viewer's session, and how a candidate fits it."""

import numpy as np

from watchnext.funnel.query import DAY_MS, Query
from watchnext.live.jit import kernel
from watchnext.models.method import Opinion

SESSION_GAP_MS = 1_800_000
RECENT, CHANNEL_VIEWS = 10, 50
COLUMNS = (
    *("views", "session_views", "idle_hours", "last_gap_seconds", "usual_gap", "last_viewers"),
    *("fame_gap", "last_fame_gap", "debut_gap_days", "last_debut_gap_days", "debut_lead_days", "length_gap"),
    *("last_channel", "channel_views", "duration"),
)
WIDTH = len(COLUMNS)


@kernel
def _describe(
    videos: np.ndarray,
    seeds: np.ndarray,
    times_ms: np.ndarray,
    viewers: np.ndarray,
    spans_ms: np.ndarray,
    channels: np.ndarray,
    durations: np.ndarray,
    clock_ms: int,
) -> np.ndarray:
    table, count, last = np.zeros((len(videos), WIDTH), np.float32), len(seeds), seeds[-1]
    session = 1
    while session < count and times_ms[count - session] - times_ms[count - session - 1] < SESSION_GAP_MS:
        session += 1
    recent = min(count, RECENT)
    fame = debut = length = lengths = pace = 0.0
    for at in range(count - recent, count):
        seed = seeds[at]
        fame += np.log1p(max(viewers[seed], 0.0)) / recent
        debut += (spans_ms[seed, 0] or clock_ms) / recent
        pace += np.log1p(max(times_ms[at] - times_ms[max(at - 1, 0)], 0) / 1000) / recent
        if durations[seed] >= 0:
            length, lengths = length + np.log1p(durations[seed]), lengths + 1
    last_fame, last_debut = np.log1p(max(viewers[last], 0.0)), spans_ms[last, 0] or clock_ms
    idle_hours = max(clock_ms - times_ms[-1], 0) / 3.6e6
    last_gap_ms = times_ms[-1] - times_ms[max(count - 2, 0)]
    session_ms = times_ms[max(count - session - 1, 0)]
    seen_channels = np.empty(min(count, CHANNEL_VIEWS), np.int32)
    for age in range(len(seen_channels)):
        seen_channels[age] = channels[seeds[-1 - age]]
    for row, video in enumerate(videos):
        own_fame, own_debut = np.log(np.float32(1 + max(viewers[video], 0.0))), spans_ms[video, 0] or clock_ms
        table[row, 0], table[row, 1], table[row, 2] = count, session, idle_hours
        table[row, 3], table[row, 4], table[row, 5] = last_gap_ms / 1000, pace, viewers[last]
        table[row, 6], table[row, 7] = abs(own_fame - fame), abs(own_fame - last_fame)
        table[row, 8], table[row, 9] = abs(own_debut - debut) / DAY_MS, abs(own_debut - last_debut) / DAY_MS
        table[row, 10] = max(own_debut - session_ms, 0) / DAY_MS
        if durations[video] >= 0:
            table[row, 11] = (
                abs(np.log(np.float32(1) + durations[video]) - length / lengths) if lengths else 0.0
            )
            table[row, 14] = durations[video]
        if channels[video] >= 0:
            same = 0
            for age in range(len(seen_channels)):
                same += seen_channels[age] == channels[video]
            table[row, 12], table[row, 13] = channels[video] == channels[last], same
    return table


class Context:
    name = "context"
    voice = 0.0
    columns: tuple[str, ...] = COLUMNS
    quotas = np.zeros(WIDTH, np.int64)

    def consider(self, query: Query, quotas: np.ndarray) -> Opinion | None:
        if not len(query.seeds):
            return None
        mirror, catalog = query.mirror, query.catalog
        known = mirror.viewers, mirror.spans_ms, catalog.channel, catalog.duration, mirror.clock_ms
        return Opinion(query.seeds[:0], lambda videos: _describe(videos, query.seeds, query.times_ms, *known))

    def reason(self, query: Query, video: int) -> str:
        return "picked for you"
