"""Finding videos as an operator needs to: hidden and restricted ones too, which no list returns."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from watchnext.funnel.catalog import UNDESCRIBED
from watchnext.funnel.funnel import Funnel
from watchnext.live.history import BOUNCED, DISLIKED, LIKED, VIEWED
from watchnext.words import words

Entry = dict[str, Any]
MARKS = {"viewed": VIEWED, "skipped": BOUNCED, "liked": LIKED, "disliked": DISLIKED}
RECENT = 12


def describe(funnel: Funnel, video_ids: Iterable[str]) -> list[Entry]:
    funnel.catch_up()
    return [_entry(funnel, video_id) for video_id in video_ids]


def _entry(funnel: Funnel, video_id: str) -> Entry:
    if (video := funnel.mirror.numbers.get(video_id)) is None:
        return {"video_id": video_id, "viewers": 0, "state": "unknown"}
    fields = funnel.catalog.videos.get(video)
    if fields:
        state = "hidden" if fields.get("hidden") else "listed"
    else:
        state = "undescribed" if funnel.catalog.status[video] == UNDESCRIBED else "deleted"
    return {
        "video_id": video_id,
        **(fields or {}),
        "viewers": int(funnel.mirror.viewers[video]),
        "state": state,
    }


def prepare_search(funnel: Funnel, query: str, count: int) -> Callable[[], list[str]]:
    """A search of a copy, so that it can run in a thread while lists are served. The most watched come first."""
    funnel.catch_up()
    video_ids, described = funnel.mirror.video_ids.copy(), funnel.catalog.videos.copy()
    recommendable, viewers = funnel.catalog.recommendable(), funnel.mirror.viewers[: len(video_ids)].copy()
    exact, wanted = funnel.mirror.numbers.get(query), words(query)

    def matches() -> Iterator[str]:
        if exact is not None:
            yield query
        if query.strip() and not wanted:
            return
        for video in np.argsort(-viewers, kind="stable").tolist():
            fields = described.get(video, {})
            if video != exact and (fields or recommendable[video]):
                text = _searchable(video_ids[video], fields)
                if all(f" {word}" in text for word in wanted):
                    yield video_ids[video]

    return lambda: list(islice(matches(), count))


def _searchable(video_id: str, fields: Entry) -> str:
    named = (fields.get(name, "") for name in ("title", "channel", "series"))
    text = " ".join((video_id, *named, *fields.get("categories", ()), *fields.get("tags", ())))
    return " " + " ".join(words(text))


def history(funnel: Funnel, user_id: str, video_id: str | None) -> dict[str, Any]:
    """What a viewer touched last, and what they made of one video."""
    entries = funnel.read_viewer(user_id).entries
    latest = entries[np.argsort(np.maximum(entries["time_ms"], entries["opinion_ms"]), kind="stable")]
    own = entries["flags"][entries["video"] == funnel.mirror.numbers.get(video_id or "", -1)]
    return {
        "views": int(np.count_nonzero(entries["flags"] & VIEWED)),
        "recent": [
            _entry(funnel, funnel.mirror.video_ids[entry["video"]]) | {"marks": _marks(entry["flags"])}
            for entry in latest[::-1][:RECENT]
        ],
        "marks": _marks(own.sum()),
    }


def _marks(flags: int) -> list[str]:
    return [name for name, flag in MARKS.items() if flags & flag]
