"""A viewer's state as the events that would make it, for moving it to another id."""

from collections.abc import Iterator
from math import isnan

from watchnext.events import Event
from watchnext.live.history import BOUNCED, DISLIKED, LIKED, POSITION_IS_FRACTION, VIEWED, VOUCHED
from watchnext.profiles import digest
from watchnext.store import keys
from watchnext.store.mirror import Mirror
from watchnext.store.viewers import Changes, Viewer, unpack_pending


def events_of(mirror: Mirror, from_user_id: str, user_id: str) -> list[Event]:
    who = digest(from_user_id)
    feed_end, stored, pending = mirror.store.get([keys.FEED_END, keys.viewer(who), keys.pending(who)])
    mirror.follow(feed_end)
    changes = unpack_pending(pending) if pending else Changes()
    viewer = Viewer.unpack(stored if changes.erased_ms is None else None)
    events = [Event(user_id, None, time_ms, "search", query=text) for time_ms, text in viewer.extras.searches]
    for entry in viewer.entries.tolist():
        events += _retell(user_id, mirror.video_ids[entry[0]], *entry[1:])
    erased_ms = max(viewer.extras.erased_ms, changes.erased_ms or -1)
    for event in changes.events:
        if event.time_ms > erased_ms:
            event.user_id = user_id
            events.append(event)
    return events


def _retell(
    user_id: str,
    video_id: str,
    flags: int,
    time_ms: int,
    seconds: float,
    fraction: float,
    position: float,
    rating: float,
    position_ms: int,
    rating_ms: int,
    opinion_ms: int,
) -> Iterator[Event]:
    def event(at_ms: int, **fields: object) -> Event:
        known = {
            name: value for name, value in fields.items() if not (isinstance(value, float) and isnan(value))
        }
        return Event(user_id, video_id, at_ms, from_browser=not flags & VOUCHED, **known)  # type: ignore[arg-type]

    if flags & VIEWED:
        yield event(time_ms)
    if flags & (VIEWED | BOUNCED) and not (isnan(seconds) and isnan(fraction) and isnan(position)):
        playhead = None if flags & POSITION_IS_FRACTION else position
        yield event(position_ms, watch_seconds=seconds, watch_fraction=fraction, position_seconds=playhead)
    if not isnan(rating):
        yield event(rating_ms, type="rate", rating=rating)
    if flags & (LIKED | DISLIKED):
        yield event(opinion_ms, type="like" if flags & LIKED else "dislike")
