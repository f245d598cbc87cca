"""On random sites in memory, every list agrees with a plain statement of who may see what."""

import random
from math import isfinite

import pytest

from support.sites import funnel_over, names
from watchnext.events import EVENT_TYPES, Event
from watchnext.fields import as_rfc3339
from watchnext.funnel.request import METHOD_NAMES, ListRequest

NOW_MS = 1_700_000_000_000
DAYS = [as_rfc3339(NOW_MS + days * 86_400_000) for days in (-9, -1, 1)]
FIELDS = {
    "title": ["red fox", "red hen", ""],
    "channel": ["a", "b"],
    "duration_seconds": [0, 60, 50_000],
    "series": ["s", "t"],
    "episode": range(9),
    "hidden": [False, False, True],
    "published_at": DAYS,
    "available_until": DAYS[1:],
    "audiences": [[], ["plus"]],
}


def random_event(draw, videos):
    kind = draw.choice([*EVENT_TYPES, *["watch"] * 6])
    amounts = [draw.choice(values) for values in ([0, 5], [None, 0, 30], [None, 0, 0.5, 2], [None, 0, 55])]
    rating = amounts[0] if kind == "rate" else None
    video = None if kind == "search" else draw.choice(videos)["video_id"]
    time_ms = NOW_MS - draw.randrange(10**9)
    return Event(f"u{draw.randrange(8)}", video, time_ms, kind, rating, *amounts[1:], str(time_ms), "fox")


def may_show(video, asked):
    return (
        not video.get("hidden")
        and video.get("published_at", "") < as_rfc3339(NOW_MS) < video.get("available_until", "9")
        and (not video.get("audiences") or asked["audience"] == "plus")
        and asked["channel"] in (None, video.get("channel"))
        and video["video_id"] not in (asked["video_id"], *asked["exclude"])
    )


def passed_by(user_id, events):
    own = sorted((event for event in events if event.user_id == user_id), key=lambda event: event.time_ms)
    opinions = {event.video_id: event.type for event in own if event.type in ("like", "dislike", "clear")}
    viewed = {
        event.video_id
        for event in own
        if event.type in ("like", "rate")
        or (event.type == "watch" and (event.watch_seconds or event.watch_fraction))
        or (event.type == "watch" and event.watch_seconds is event.watch_fraction is None)
    }
    return viewed | {video_id for video_id, opinion in opinions.items() if opinion == "dislike"}


@pytest.mark.parametrize("seed", range(40))
def test_pages_hold_each_eligible_video_once(seed):
    draw, ids = random.Random(seed), names("v", 2 + seed)
    videos = [
        {"video_id": one}
        | {name: draw.choice(values) for name, values in FIELDS.items() if draw.random() < 0.4}
        for one in ids
    ]
    events = [random_event(draw, videos) for _ in range(draw.choice([0, 5, 150]))]
    funnel, episodes = funnel_over(videos, events), {one["video_id"] for one in videos if "series" in one}
    choices = {
        "user_id": [None, *names("u", 3)],
        "video_id": [None, "unknown", *ids[:4]],
        "exclude": [[], ids[1:3]],
        "audience": [None, "plus"],
        "channel": [None, None, "a"],
        "query": [None, None, "red"],
        "method": [*[None] * 13, *METHOD_NAMES],
        "count": [1, 7, 100],
    }
    for name in ("playlist", "home", "related", "trending") * 10:
        asked, listed, cursor = {field: draw.choice(values) for field, values in choices.items()}, [], ""
        while cursor is not None:
            picks, cursor = funnel.page(
                name,
                ListRequest(**asked, cursor=cursor, explain=True),
                funnel.read_viewer(asked.get("user_id")),
                NOW_MS,
            )
            scores = [pick.score for pick in picks]
            assert all(map(isfinite, scores)) and scores == sorted(scores, reverse=True)
            assert len(picks) == asked["count"] or cursor is None
            listed += [funnel.mirror.video_ids[pick.video] for pick in picks]
        shown = {video["video_id"] for video in videos if may_show(video, asked)}
        unseen, in_playlist = shown - passed_by(asked["user_id"], events), name == "playlist"
        assert len(listed) == len(set(listed))
        assert set(listed) <= unseen | (
            shown & episodes if in_playlist else set()
        )  # half-watched ones return
        assert set(listed) >= (unseen if in_playlist else unseen - episodes)
