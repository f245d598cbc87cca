"""Redis, and the dict that stands in for it."""

import numpy as np

from watchnext.live.rows import Chunks
from watchnext.store import keys
from watchnext.store.base import Refresh, Write, new_stamp, stamp_of


def chunks(by_video):
    ends = np.cumsum(list(map(len, by_video.values())))
    return Chunks(
        np.array(list(by_video), np.int32), ends, np.frombuffer(b"".join(by_video.values()), np.uint8)
    )


def test_values_are_any_bytes_and_an_empty_one_deletes(store):
    odd = "v:*\r\n видео".encode()
    assert store.commit(Write(values={b"a": bytes(range(256)), odd: b"x"}))
    assert store.commit(Write(values={odd: b""}))
    store.keep_for(b"page", b"kept", 60)
    assert store.get([b"a", odd, b"never", b"page"]) == [bytes(range(256)), None, None, b"kept"]
    assert store.get([]) == []


def test_a_write_with_one_stale_guard_changes_nothing(store):
    stamp = new_stamp()
    assert store.commit(Write(expected={b"a": b""}, values={b"a": stamp + b"first"}))
    for stale in (b"", new_stamp()):
        write = Write(
            {b"b": b"", b"a": stale}, {b"a": b"x", b"b": b"x"}, appends=chunks({1: b"x"}), news=b"x"
        )
        assert not store.commit(write)
    assert store.get([b"a", b"b", keys.row(1), keys.FEED_END]) == [stamp + b"first", None, None, None]
    assert store.commit(Write({b"a": stamp}, {b"a": b"second"}))


def test_appends_mark_rows_by_shard_most_changed_first(store):
    store.commit(Write(appends=chunks({0: b"a", 1: b"bb", 2: b"cc", 4: b"d"}), shards=2))
    store.commit(Write(appends=chunks({4: b"dd"}), shards=2))
    assert (store.dirtiest(0, 2), store.dirtiest(1, 9)) == ([4, 2], [1])
    assert store.get([keys.row(4)]) == [b"ddd"]


def test_a_refresh_keeps_what_was_appended_since_its_reading_and_voids_other_readings(store):
    store.commit(Write(appends=chunks({0: b"aaa", 1: b"bb", 2: b"c"})))
    folded, tops = chunks({0: b"A", 1: b"B", 2: b""}), chunks({0: b"top", 1: b"list", 2: b""})
    refresh = Refresh(0, b"", np.array([3, 5, 6]), folded, tops)
    store.commit(Write(appends=chunks({1: b"late"})))
    assert store.commit_refresh(refresh)
    assert not store.commit_refresh(refresh)
    assert store.get([*map(keys.row, range(3)), keys.top(0), keys.top(2)]) == [
        b"A",
        b"Blate",
        None,
        b"top",
        None,
    ]
    assert store.dirtiest(0, 9) == [1]
    turn = stamp_of(store.get([keys.refresh_turn(0)])[0])
    assert store.commit_refresh(Refresh(0, turn, np.array([5]), chunks({1: b"C"}), chunks({1: b"t"})))
    assert (store.get([keys.row(1)]), store.dirtiest(0, 9)) == ([b"C"], [])


def test_the_feed_is_numbered_from_one_and_can_be_trimmed(store):
    for news in (b"one", b"", b"two", b"three"):
        store.commit(Write(news=news))
    assert store.feed_after(1) == [(2, b"two"), (3, b"three")]
    store.commit(Write(trim_feed_to=2))
    assert (store.feed_after(0), store.feed_after(3)) == ([(3, b"three")], [])
    assert store.get([keys.FEED_END]) == [b"3"]


def test_one_write_holds_more_keys_than_lua_can_unpack(store):
    values = {b"k%d" % number: b"v" for number in range(12_000)}
    assert store.commit(Write(dict.fromkeys(values, b""), values))
    assert store.get(list(values)) == list(values.values())
