"""Small simulated logs with a pattern planted in them."""

import numpy as np

from watchnext.archive.history import History
from watchnext.archive.rows import events_frame
from watchnext.events import Event

VIDEOS = 120
START_MS = 1_700_000_000_000


def successor(video, stride=7):
    return (video + stride) % VIDEOS


def chained_events(viewers, loyalty=0.8, stride=7, seed=0, first_viewer=0):
    """Each view is followed by its `successor` with chance `loyalty`, and else by any video."""
    random, events = np.random.default_rng(seed), []
    for viewer in range(first_viewer, first_viewer + viewers):
        video, seen = int(random.integers(VIDEOS)), set()
        for step in range(10):
            if video not in seen:
                seen.add(video)
                time_ms = START_MS + viewer * 60_000 + step * 20_000
                events.append(Event(f"u{viewer}", f"v{video}", time_ms, rating=float(1 + video % 5)))
            video = successor(video, stride) if random.random() < loyalty else int(random.integers(VIDEOS))
    return sorted(events, key=lambda event: event.time_ms)


def history_of(events):
    return History(events_frame(events))


def as_sent(events):
    return [
        {
            "user_id": event.user_id,
            "video_id": event.video_id,
            "timestamp": event.time_ms,
            "rating": event.rating,
        }
        for event in events
    ]
