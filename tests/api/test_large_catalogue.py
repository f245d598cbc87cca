"""The funnel in memory, on a catalogue too large to send over HTTP in a test."""

import pytest

from support.replaying import Replay
from support.sites import funnel_over, names
from watchnext.events import Event
from watchnext.funnel.funnel import Funnel
from watchnext.funnel.request import METHOD_NAMES, ListRequest
from watchnext.log.records import Record
from watchnext.settings import Settings
from watchnext.store.mirror import Mirror

QUIET = {"categories": ["rare"], "channel": "rare", "language": "cy", "duration_seconds": 5}


@pytest.fixture(scope="module")
def funnel():
    videos = [{"video_id": one, **QUIET} for one in names("quiet", 12)]
    videos += [{"video_id": one, "channel": "busy"} for one in names("busy", 100_000)]
    events = [Event(f"u{view // 8}", f"busy{view % 100_000}", view) for view in range(120_000)]
    return funnel_over(videos, events)


def listed(funnel, name, **parameters):
    picks, cursor = funnel.page(
        name, ListRequest(user_id="u0", video_id="busy0", **parameters), funnel.read_viewer("u0"), 0
    )
    return [funnel.mirror.video_ids[pick.video] for pick in picks], cursor


@pytest.mark.parametrize(
    "only", [{"category": "rare"}, {"channel": "rare"}, {"language": "cy"}, {"max_duration_seconds": 5}]
)
def test_a_filter_that_matches_twelve_quiet_videos_fills_its_list(funnel, only):
    for name in ("playlist", "home", "related", "trending"):
        for method in (None, *METHOD_NAMES):
            first, cursor = listed(funnel, name, method=method, **only)
            rest, end = listed(funnel, name, method=method, cursor=cursor, **only)
            assert (len(first), set(first + rest), end) == (10, set(names("quiet", 12)), None)


def test_pages_go_on_beyond_the_charts(funnel):
    seen, cursor = set(), None
    for _ in range(20):
        page, cursor = listed(funnel, "home", count=100, cursor=cursor)
        seen.update(page)
    assert len(seen) == 2000


def test_charts_follow_a_video_that_takes_off_between_full_rankings():
    ids = names("v", 20_000)
    replay = Replay().apply(Record(1, events=[Event(f"u{at}", one, 1000) for at, one in enumerate(ids)]))
    funnel = Funnel(Mirror(replay.store), Settings())
    for step, rising in enumerate(["v7000", "v9000", "v15000"], 1):
        replay.apply(Record(1, events=[Event(f"fan {at}", rising, 1000) for at in range(250 + step)]))
        picks, _ = funnel.page("trending", ListRequest(count=step), funnel.read_viewer(None), 0)
    assert [ids[pick.video] for pick in picks] == ["v15000", "v9000", "v7000"]


def test_a_list_is_right_when_the_catalogue_grew_after_its_viewer_was_read():
    replay = Replay().apply(Record(1, events=[Event("u", "seed", 1)]))
    funnel = Funnel(Mirror(replay.store), Settings())
    viewer, newer = funnel.read_viewer("u"), names("new", 500)
    replay.apply(Record(1, events=[Event("other", one, 2) for one in [*newer[:400], "seed", *newer[400:]]]))
    funnel.mirror.catch_up()  # as a request for neighbours does

    picks, _ = funnel.page("playlist", ListRequest(user_id="u"), viewer, 0)

    assert funnel.mirror.video_ids[picks[0].video] == "new400"
