"""The funnel in memory, on a catalogue too large to send over HTTP in a test."""

import pytest

from support.sites import names
from watchnext.events import Event
from watchnext.funnel.funnel import Funnel
from watchnext.funnel.request import METHOD_NAMES, ListRequest
from watchnext.log.records import Placed, Record
from watchnext.processing.processor import Processor
from watchnext.settings import Settings
from watchnext.store.memory import MemoryStore
from watchnext.store.mirror import Mirror

QUIET = {"categories": ["rare"], "channel": "rare", "language": "cy", "duration_seconds": 5}


@pytest.fixture(scope="module")
def funnel():
    videos = [{"video_id": one, **QUIET} for one in names("quiet", 12)]
    videos += [{"video_id": one, "channel": "busy"} for one in names("busy", 100_000)]
    events = [Event(f"u{view // 8}", f"busy{view % 100_000}", view) for view in range(120_000)]
    store, settings = MemoryStore(), Settings()
    processor = Processor(Mirror(store), settings, shards=1)
    processor.apply({0: 0}, {0: 1}, [Placed(0, 0, Record(1, videos=videos, events=events))])
    processor.refresh(0, [processor.mirror.numbers[one] for one in names("busy", 8)])
    return Funnel(Mirror(store), settings)


def listed(funnel, name, **parameters):
    picks, cursor = funnel.page(name, ListRequest(user_id="u0", video_id="busy0", **parameters), 0)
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
