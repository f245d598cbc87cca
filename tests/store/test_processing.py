"""The processing function, on both stores."""

import cramjam
import numpy as np
import pytest

from support.recount import START_MS, Recount, watches
from support.replaying import Replay, as_record, erasure, expiry
from watchnext.events import Event
from watchnext.live.history import IMPRESSIONS
from watchnext.log.records import Placed, Record
from watchnext.processing import upkeep
from watchnext.processing.processor import Processor
from watchnext.processing.upkeep import Upkeep
from watchnext.settings import Settings
from watchnext.store import keys
from watchnext.store.mirror import BY_VIDEO, SITE_WIDE, Mirror
from watchnext.store.videos import apply_catalog, unpack_video

LATER_MS = START_MS + 10**9


def view(user_id, video_id, time_ms):
    return Record(1, events=[Event(user_id, video_id, time_ms)])


def assert_recount(replay, sent):
    recount = Recount(sent)
    replay.mirror.catch_up()
    assert replay.mirror.video_ids
    assert all(replay.neighbors(video) == recount.neighbors(video) for video in replay.mirror.video_ids)


def test_events_that_come_again_change_nothing(store):
    sent = watches(0, 600)
    shown = Record(1, events=[Event("u1", "v1", START_MS, "impression", playlist_id=name) for name in "aab"])
    replay = Replay(store).apply(as_record(sent[:300]), shown).apply(as_record(sent[200:]))
    position = replay.mirror.position
    replay.apply(as_record(sent[::-1]), shown)
    assert replay.mirror.position == position
    assert replay.mirror.site_tallies[IMPRESSIONS] == 2
    assert_recount(replay, sent)


@pytest.mark.parametrize("one_batch", [False, True])
def test_after_an_erasure_only_later_events_count(store, one_batch):
    sent, replay = watches(1, 600), Replay(store)
    after = [{"user_id": "u1", "video_id": video, "timestamp": LATER_MS + 1} for video in ("v0", "new")]
    profile = Record(1, profiles=[{"user_id": "u1", "interests": ["private"]}])
    records = [as_record(sent), profile, erasure("u1", LATER_MS), as_record(sent), as_record(after)]
    for batch in [records] if one_batch else [[record] for record in records]:
        replay.apply(*batch)
    assert_recount(replay, [one for one in sent if one["user_id"] != "u1"] + after)
    assert replay.videos_of("u1") == ["v0", "new"]
    assert b"private" not in replay.stored("u1")


def test_an_erased_viewer_leaves_the_trails_the_heat_the_feed_and_its_snapshot(store, monkeypatch):
    monkeypatch.setattr(upkeep, "ERASURE_SECONDS", 0)
    replay = Replay(store).apply(as_record(watches(2, 300)), view("gone", "only theirs", START_MS + 300_000))
    number, video = replay.mirror.recent.views[-1].tolist()[:2]

    def traces():
        kept = [news for _, news in store.entries_after(keys.FEED, 0)]
        kept += [bytes(cramjam.zstd.decompress(one)) for one in store.get([keys.SNAPSHOT]) if one]
        return [
            one for one in kept if number.to_bytes(8, "little") in one or number.to_bytes(8, "big") in one
        ]

    assert traces()
    replay.apply(erasure("gone", LATER_MS))
    chores = Upkeep(replay.processor.refresher)
    chores.shorten_feed()
    chores.shorten_feed()
    assert not traces()
    assert number not in replay.mirror.recent.views["viewer"]
    assert not replay.mirror.heat[video].any()


@pytest.mark.parametrize("one_batch", [False, True])
def test_an_expiry_takes_idle_viewers_whole_and_spares_those_who_came_back(store, one_batch):
    names, replay = ("idle", "back", "edited", "erased", "returns"), Replay(store)
    records = [view(name, video, 100) for name in names for video in "ab"]
    records += [view("back", "c", 501), Record(1, profiles=[{"user_id": "edited", "age": 9}], time_ms=501)]
    records += [erasure("erased", 200), *(expiry(name, 500) for name in (*names, "unknown"))]
    records += [view("returns", "c", 600)]
    for batch in [records] if one_batch else [[record] for record in records]:
        replay.apply(*batch)
    assert [replay.stored(name) for name in ("idle", "erased", "unknown")] == [None] * 3
    assert [replay.videos_of(name) for name in ("back", "edited", "returns")] == [
        list("abc"),
        list("ab"),
        ["c"],
    ]
    assert replay.neighbors("a")["viewers"] == replay.neighbors("a")["items"][0]["co_views"] == 2


def test_a_mirror_from_a_snapshot_equals_one_that_followed_the_feed(store, monkeypatch):
    monkeypatch.setattr(upkeep, "MIN_FEED_BYTES", 0)
    replay, laggard = Replay(store), Mirror(store)
    chores = Upkeep(replay.processor.refresher)
    for step in range(6):
        sent = watches(step, 400, videos=30 * (step + 1), start_ms=START_MS + step * 10**8)
        replay.apply(as_record(sent), erasure(f"u{step}", 1))
        if not step:
            laggard.catch_up()
        if step < 5:
            chores.shorten_feed()
    assert store.entries_after(keys.FEED, 0)[0][0] > laggard.position + 1
    followed, count = replay.mirror, len(replay.mirror.video_ids)
    for restored in (Mirror(store), laggard):
        restored.catch_up()
        for name in ("position", "clock_ms", "video_ids", "numbers", "erased_at"):
            assert getattr(restored, name) == getattr(followed, name)
        for name in BY_VIDEO + SITE_WIDE:
            np.testing.assert_array_equal(getattr(restored, name)[:count], getattr(followed, name)[:count])
        assert restored.recent.views.tolist() == followed.recent.views.tolist()
        np.testing.assert_array_equal(
            restored.recent.lists.by_video[:count], followed.recent.lists.by_video[:count]
        )


def test_the_sweep_mends_a_top_list_whose_neighbour_gained_viewers(store):
    crowd = [view(f"pair {video}", one, 1) for video in range(60) for one in (f"v{video}", "hub")]
    replay = Replay(store).apply(*crowd)
    top_key = [keys.top(replay.mirror.numbers["hub"])]
    replay.apply(*(view(f"fan {number}", "v0", 2) for number in range(50)))
    stale = store.get(top_key)
    Upkeep(replay.processor.refresher).sweep([0])
    assert store.get(top_key) != stale


@pytest.mark.parametrize("seed", range(4))
def test_catalogue_changes_give_the_same_entry_in_any_order(store, seed):
    patches = [
        {"title": "a", "channel": "c"},
        None,
        {"title": "b", "hidden": True},
        {"hidden": None, "season": 1},
    ]
    placed = [
        Placed(
            0,
            offset,
            Record(1, videos=[{"video_id": "v", **patch}]) if patch else Record(1, deleted_videos=["v"]),
        )
        for offset, patch in enumerate(patches)
    ]
    for at in np.random.default_rng(seed).permutation(8) % 4:
        apply_catalog(store, [placed[at]])
    assert unpack_video(store.get([keys.video("v")])[0]).fields == {
        "video_id": "v",
        "title": "b",
        "season": 1,
    }


def test_a_worker_that_takes_over_a_half_folded_journal_adds_no_chunk_twice(store):
    sent, first = watches(3, 600), Processor(Mirror(store), Settings(), shards=2)
    for offset in range(6):
        record = as_record(sent[100 * offset : 100 * offset + 100])
        first.apply({0: offset}, {0: offset + 1}, [Placed(0, offset, record)])
        first.refresher.refresh(offset % 2, range(offset % 2, 20, 2))
    assert store.entries_after(keys.journal(0), 0)

    second = Processor(Mirror(store), Settings(), shards=2)
    for processor in (second, first):  # the first wakes with chunks that the second has folded
        processor.refresher.finish()
        assert not any(store.entries_after(keys.journal(shard), 0) for shard in range(2))
        assert_recount(Replay(store), sent)
