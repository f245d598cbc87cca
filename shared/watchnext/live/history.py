"""A viewer's history: one entry for each video that they touched, views in the order of first viewing."""

import numpy as np

from watchnext.live.jit import int64, kernel, leaf

MAX_ENTRIES = 50_000
MAX_REORDER = 2000  # how far back a late view is moved, which bounds the work
LIKED_WEIGHT = 2.5

ENTRY = np.dtype(
    [
        ("video", "<i4"),
        ("flags", "<u2"),
        ("time_ms", "<i8"),  # of the latest view; before one, of the latest event
        ("seconds", "<f4"),  # amounts are NaN until an event gives one
        ("fraction", "<f4"),
        ("position", "<f4"),
        ("rating", "<f4"),
        ("position_ms", "<i8"),
        ("rating_ms", "<i8"),
        ("opinion_ms", "<i8"),
    ]
)
VIEWED, BOUNCED, LIKED, DISLIKED = 1, 2, 4, 8
LATE = 16  # older than a view that came before it, so its place says nothing about order
VOUCHED = 32  # the site's own backend sent an event, not only a browser
POSITION_IS_FRACTION = 64

WATCH, LIKE, DISLIKE, CLEAR, RATE = range(5)
ACTION = np.dtype(
    [
        ("history", "<i4"),
        ("video", "<i4"),
        ("type", "<i4"),
        ("from_browser", "<i4"),
        ("time_ms", "<i8"),
        ("rating", "<f8"),
        ("seconds", "<f8"),
        ("fraction", "<f8"),
        ("position", "<f8"),
    ]
)

# What an entry adds to its video's site-wide tallies.
VIEWERS, BOUNCES, LIKES, DISLIKES, RATINGS, RATING_SUM = range(6)
FRACTIONS, FRACTION_SUM, VOUCHERS, IMPRESSIONS = range(6, 10)
TALLIES = 10
TALLY_CHANGE = np.dtype([("video", "<i4"), ("tally", "u1"), ("change", "<f4")])


@leaf
def _add_share(entry: np.void, sign: float, tallies: np.ndarray) -> None:
    flags = entry["flags"]
    tallies[VIEWERS] += sign * (flags & VIEWED > 0)
    tallies[BOUNCES] += sign * (flags & BOUNCED > 0)
    tallies[LIKES] += sign * (flags & LIKED > 0)
    tallies[DISLIKES] += sign * (flags & DISLIKED > 0)
    tallies[VOUCHERS] += sign * (flags & VOUCHED > 0)
    if not np.isnan(entry["rating"]):
        tallies[RATINGS] += sign
        tallies[RATING_SUM] += sign * entry["rating"]
    if not np.isnan(entry["fraction"]):
        tallies[FRACTIONS] += sign
        tallies[FRACTION_SUM] += sign * min(entry["fraction"], 1.0)


@leaf
def _note_changes(video: int, tallies: np.ndarray, changes: np.ndarray, count: int) -> int:
    for tally in range(TALLIES):
        if tallies[tally]:
            change = changes[count]
            change["video"], change["tally"], change["change"] = video, tally, tallies[tally]
            tallies[tally] = 0
            count += 1
    return count


@kernel
def withdrawn_tallies(entries: np.ndarray) -> np.ndarray:
    """The changes that take these entries back out of the tallies."""
    changes, count, tallies = np.empty(len(entries) * TALLIES, TALLY_CHANGE), 0, np.zeros(TALLIES)
    for entry in entries:
        _add_share(entry, -1.0, tallies)
        count = _note_changes(entry["video"], tallies, changes, int64(count))
    return changes[:count]


@kernel
def _absorb(entry: np.void, action: np.void, view_seconds: float, view_fraction: float) -> None:
    """Amounts keep their largest value and the rest their newest, so a repeat changes nothing."""
    kind, time_ms = action["type"], action["time_ms"]
    seconds, fraction = action["seconds"], action["fraction"]
    flags = int64(entry["flags"]) | (0 if action["from_browser"] else VOUCHED)
    rated = not np.isnan(action["rating"]) and kind in (WATCH, RATE)
    is_view = rated or kind == LIKE
    if rated and time_ms >= entry["rating_ms"]:
        entry["rating"], entry["rating_ms"] = action["rating"], time_ms
    if LIKE <= kind <= CLEAR and time_ms >= entry["opinion_ms"]:
        flags &= ~(LIKED | DISLIKED)
        flags |= LIKED if kind == LIKE else DISLIKED if kind == DISLIKE else 0
        entry["opinion_ms"] = time_ms
    entry["seconds"] = np.fmax(entry["seconds"], seconds)
    entry["fraction"] = np.fmax(entry["fraction"], fraction)
    position = seconds if np.isnan(action["position"]) else action["position"]
    if time_ms >= entry["position_ms"] and not (np.isnan(position) and np.isnan(fraction)):
        in_seconds = not np.isnan(position)
        entry["position"], entry["position_ms"] = position if in_seconds else fraction, time_ms
        flags = flags & ~POSITION_IS_FRACTION if in_seconds else flags | POSITION_IS_FRACTION
    if kind == WATCH:
        unmeasured = np.isnan(seconds) and np.isnan(fraction)
        is_view = is_view or unmeasured or seconds >= view_seconds or fraction >= view_fraction
        flags |= BOUNCED
    if is_view and not flags & VIEWED:
        entry["time_ms"] = time_ms
    elif is_view or not flags & VIEWED:
        entry["time_ms"] = max(entry["time_ms"], time_ms)
    if is_view or flags & VIEWED:
        flags = (flags | VIEWED) & ~BOUNCED
    entry["flags"] = flags


@kernel
def apply_actions(
    entries: np.ndarray,
    starts: np.ndarray,
    actions: np.ndarray,
    video_count: int,
    view_seconds: float,
    view_fraction: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Apply actions, sorted by history, to histories laid end to end.

    Returns the entries, their starts, each history's count of views before, and the tally changes.
    """
    out = np.empty(len(entries) + 2 * len(actions), ENTRY)
    out_starts, views_before = np.zeros(len(starts), np.int64), np.zeros(len(starts) - 1, np.int64)
    changes, changed, tallies = np.empty(len(actions) * TALLIES, TALLY_CHANGE), 0, np.zeros(TALLIES)
    place_of = np.empty(video_count, np.int32)  # never cleared: a place counts only if it points back
    end = taken = 0
    for history in range(len(starts) - 1):
        first, newest_ms, size = end, 0, starts[history + 1] - starts[history]
        for old in range(starts[history], starts[history + 1]):
            out[end] = entries[old]
            place_of[out[end]["video"]] = end
            if out[end]["flags"] & VIEWED:
                views_before[history] += 1
                newest_ms = max(newest_ms, out[end]["time_ms"])
            end += 1
        while taken < len(actions) and actions[taken]["history"] == history:
            action = actions[taken]
            taken += 1
            video = action["video"]
            place = int64(place_of[video])
            if not (first <= place < end and out[place]["video"] == video):
                if size >= MAX_ENTRIES:
                    continue
                place, end, size = end, end + 1, size + 1
                place_of[video] = place
                new = out[place]
                new["video"], new["flags"] = video, 0
                new["time_ms"] = new["position_ms"] = new["rating_ms"] = new["opinion_ms"] = 0
                new["seconds"] = new["fraction"] = new["position"] = new["rating"] = np.nan
            entry = out[place]
            was_viewed = entry["flags"] & VIEWED
            _add_share(entry, -1.0, tallies)
            _absorb(entry, action, view_seconds, view_fraction)
            _add_share(entry, 1.0, tallies)
            changed = _note_changes(video, tallies, changes, int64(changed))
            if entry["flags"] & VIEWED:
                if not was_viewed and entry["time_ms"] < newest_ms:
                    entry["flags"] |= LATE
                newest_ms = max(newest_ms, entry["time_ms"])
                if not was_viewed and place < end - 1:  # it takes its place as the newest view
                    out[end] = entry
                    entry["video"], place_of[video] = -1, end
                    end += 1
        kept = first
        for place in range(first, end):
            if out[place]["video"] >= 0:
                out[kept] = out[place]
                kept += 1
        out_starts[history + 1] = end = kept
    return out[:end], out_starts, views_before, changes[:changed]


@kernel
def weigh_views(entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places of a history's views, oldest first, and how much each says about the viewer's taste."""
    places, count, rating_sum, ratings = np.empty(len(entries), np.int64), 0, 0.0, 0
    for place, entry in enumerate(entries):
        if entry["flags"] & VIEWED:
            at = count  # an insertion sort: only late and repeated views are out of order
            while at > max(count - MAX_REORDER, 0) and entries[places[at - 1]]["time_ms"] > entry["time_ms"]:
                places[at] = places[at - 1]
                at -= 1
            places[at], count = place, count + 1
            if entry["rating"] >= 0:
                rating_sum, ratings = rating_sum + entry["rating"], ratings + 1
    weights = np.empty(count, np.float32)
    for at in range(count):
        entry = entries[places[at]]
        weights[at] = 0 if entry["flags"] & DISLIKED else LIKED_WEIGHT if entry["flags"] & LIKED else 1
        if entry["rating"] >= 0 and rating_sum > 0:
            weights[at] *= min(max(entry["rating"] * ratings / rating_sum, 0.5), 1.5)
    return places[:count], weights
