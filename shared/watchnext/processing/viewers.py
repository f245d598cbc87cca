"""Applying changes to viewers. The API uses this too, for changes that the processor has not reached."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from zlib import crc32

import numpy as np

from watchnext.events import Event
from watchnext.live import history
from watchnext.live.history import ACTION, ENTRY, IMPRESSIONS, TALLY_CHANGE, apply_actions, withdrawn_tallies
from watchnext.settings import Settings
from watchnext.store.viewers import IMPRESSION, Changes, Extras, Viewer

KEPT_SEARCHES = 10
KEPT_IMPRESSIONS = 500
ACTION_TYPES = {
    "watch": history.WATCH,
    "like": history.LIKE,
    "dislike": history.DISLIKE,
    "clear": history.CLEAR,
    "rate": history.RATE,
}


@dataclass
class Applied:
    entries: np.ndarray  # every viewer's history, end to end
    starts: np.ndarray
    views_before: np.ndarray
    tallies: list[np.ndarray]
    erased: dict[int, np.ndarray]  # a viewer's place in the batch -> the history that they lost


def apply_changes(
    viewers: Sequence[Viewer], changes: Sequence[Changes], numbers: dict[str, int], settings: Settings
) -> Applied:
    """Update the viewers in place. Events about a video that has no number yet are passed over."""
    actions, tallies, erased = [], [], {}
    for place, (viewer, change) in enumerate(zip(viewers, changes, strict=True)):
        expired = 0 <= viewer.extras.active_ms <= change.expired_ms
        if expired or change.erased_ms is not None:
            erased[place] = viewer.entries
            tallies += [withdrawn_tallies(viewer.entries), _impression_tallies(viewer.impressions, -1)]
            erased_ms = -1 if expired else viewer.extras.erased_ms
            if change.erased_ms is not None:
                erased_ms = max(erased_ms, change.erased_ms)
            viewer.history, viewer.extras = b"", Extras(erased_ms, active_ms=erased_ms)
        extras, impressions = viewer.extras, []
        extras.profile |= change.profile
        active_ms = max(extras.active_ms, change.profile_ms)
        for event in change.events:
            if event.time_ms <= extras.erased_ms:
                continue
            if event.time_ms > active_ms:
                active_ms = event.time_ms
            if (video := numbers.get(event.video_id or "")) is None:
                if event.type == "search":
                    _note_search(extras, event)
            elif (kind := ACTION_TYPES.get(event.type)) is not None:
                amounts = (event.rating, event.watch_seconds, event.watch_fraction, event.position_seconds)
                actions.append((place, video, kind, event.from_browser, event.time_ms, *amounts))
            elif event.type == "impression":
                impressions.append((video, crc32((event.playlist_id or "").encode()), event.time_ms))
        extras.active_ms = active_ms
        if impressions:
            tallies.append(_impression_tallies(_note_impressions(viewer, impressions), 1))

    sizes = accumulate((len(viewer.history) // ENTRY.itemsize for viewer in viewers), initial=0)
    entries, starts, views_before, tally_changes = apply_actions(
        np.frombuffer(b"".join([viewer.history for viewer in viewers]), ENTRY),
        np.fromiter(sizes, np.int64),
        np.array(actions, ACTION),
        len(numbers),
        float(settings.view_seconds),
        float(settings.view_fraction),
    )
    packed, cuts = entries.tobytes(), (starts * ENTRY.itemsize).tolist()
    for viewer, start, end in zip(viewers, cuts, cuts[1:], strict=False):
        viewer.history = packed[start:end]
    return Applied(entries, starts, views_before, [*tallies, tally_changes], erased)


def _note_search(extras: Extras, event: Event) -> None:
    latest = {text: time_ms for time_ms, text in extras.searches}
    text = (event.query or "")[:200]
    latest[text] = max(event.time_ms, latest.get(text, 0))
    extras.searches = sorted((time_ms, text) for text, time_ms in latest.items())[-KEPT_SEARCHES:]


def _note_impressions(viewer: Viewer, shown: list[tuple[int, int, int]]) -> np.ndarray:
    """Keep the newest, and return those not met before. One older than all that are kept may be a repeat."""
    kept = viewer.impressions.tolist()
    oldest_ms = kept[0][2] if len(kept) == KEPT_IMPRESSIONS else -1
    known = {(video, shown_in) for video, shown_in, _ in kept}
    new = {one[:2]: one for one in reversed(shown) if one[:2] not in known and one[2] > oldest_ms}
    newest = sorted([*kept, *new.values()], key=lambda one: one[2])[-KEPT_IMPRESSIONS:]
    viewer.extras.impressions = np.array(newest, IMPRESSION).tobytes()
    return np.array(list(new.values()), IMPRESSION)


def _impression_tallies(impressions: np.ndarray, change: int) -> np.ndarray:
    return np.array([(video, IMPRESSIONS, change) for video in impressions["video"].tolist()], TALLY_CHANGE)
