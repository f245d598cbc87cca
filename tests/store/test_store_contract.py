"""Redis, and the dict that stands in for it."""

from watchnext.store import keys
from watchnext.store.base import Write, new_stamp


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
        write = Write({b"b": b"", b"a": stale}, {b"a": b"x", b"b": b"x"}, entries={keys.FEED: b"x"})
        assert not store.commit(write)
    assert store.get([b"a", b"b", keys.FEED_END]) == [stamp + b"first", None, None]
    assert store.commit(Write({b"a": stamp}, {b"a": b"second"}))


def test_each_stream_is_numbered_from_one_and_can_be_trimmed(store):
    for entry in (b"one", b"two", b"three"):
        store.commit(Write(entries={keys.FEED: entry}))
    store.commit(Write(entries={b"other": b"first"}))
    assert store.entries_after(keys.FEED, 1) == [(2, b"two"), (3, b"three")]
    store.commit(Write(trims={keys.FEED: 2, b"other": 1, b"never": 5}))
    assert store.entries_after(keys.FEED, 0) == [(3, b"three")]
    assert store.entries_after(keys.FEED, 3) == store.entries_after(b"other", 0) == []
    store.commit(Write(entries={b"other": b"second"}))
    assert store.get([keys.FEED_END, keys.end_of(b"other")]) == [b"3", b"2"]


def test_one_write_holds_more_keys_than_lua_can_unpack(store):
    values = {b"k%d" % number: b"v" for number in range(12_000)}
    assert store.commit(Write(dict.fromkeys(values, b""), values))
    assert store.get(list(values)) == list(values.values())
