"""What only Redis has: restarts, rebuilds, pending changes and other people's keys."""

from contextlib import closing

import pytest
import redis

from support.recount import watches
from support.replaying import Replay, as_record
from watchnext.errors import Unavailable, WatchnextError
from watchnext.events import Event
from watchnext.store import keys
from watchnext.store.base import Replaced, Write, pack_offset
from watchnext.store.redis import MAX_PENDING_BYTES, RedisStore
from watchnext.store.viewers import Changes, pack_pending, unpack_pending
from watchnext_cli.servers.redis import RedisServer


@pytest.fixture
def own(tmp_path):
    with RedisServer(tmp_path) as server, closing(RedisStore(server.url, "site", 30)) as store:
        store.connect()
        yield server, store


def test_a_restart_voids_what_was_read_before_it(own):
    server, store = own
    store.commit(Write(values={b"a": b"saved"}))
    store.call("SAVE")
    server.kill()
    with pytest.raises(Unavailable):
        store.get([b"a"])
    server.start()
    with pytest.raises(Replaced):
        store.commit(Write(values={b"a": b"made from a stale reading"}))
    assert store.get([b"a"]) == [b"saved"]


def test_a_rebuild_fences_other_writers_and_deletes_only_its_own_keys(own):
    server, store = own
    others = {b"site": b"1", b"site2:head": b"2", b"other:site:x": b"3"}
    with redis.Redis.from_url(server.url) as client, closing(RedisStore(server.url, "site", 30)) as operator:
        client.mset(others)
        Replay(store).apply(as_record(watches(0, 500)))
        operator.attach(rebuild=True)
        with pytest.raises(Replaced):
            store.commit(Write(values={b"a": b"stale"}))
        while operator.delete_retired():
            pass
        assert set(client.keys()) == {b"site:head", *others}
        assert client.mget(list(others)) == list(others.values())


def test_a_full_redis_refuses_a_write_whole_and_an_evicting_one_is_refused(own):
    _, store = own
    store.call("CONFIG", "SET", "maxmemory", 1)
    with pytest.raises(Unavailable, match="maxmemory"):
        store.commit(Write(values={b"a": b"x"}, entries={keys.FEED: b"x"}))
    assert store.get([b"a", keys.FEED_END]) == [None, None]
    assert store.commit(Write(values={b"a": b"folded"}, frees_memory=True))
    store.require_no_eviction()
    store.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory", "1gb")
    with pytest.raises(WatchnextError, match="noeviction"):
        store.require_no_eviction()


def test_pending_changes_stay_until_the_newest_of_them_is_applied(redis_store):
    store, key = redis_store, keys.pending("who")

    def pend(offset):
        store.pend(
            [
                (1, 0, {b"other": b"\n"}),
                (0, offset, {key: pack_pending(Changes([Event("u", str(offset), 1)]))}),
            ]
        )

    def pending_after(end):
        store.commit(Write(values={keys.offset(0): pack_offset(end)}, settled={key: end}))
        (value,) = store.get([key])
        return value and [event.video_id for event in unpack_pending(value).events]

    pend(5)
    pend(3)
    assert pending_after(5) == ["5", "3"]
    assert pending_after(6) is None
    pend(4)  # a slow ingest, after the processor
    assert store.get([key]) == [None]


def test_one_viewers_pending_changes_are_bounded(redis_store):
    for offset in range(60):
        line = pack_pending(Changes([Event("u", str(offset), 1, query="x" * 100_000)]))
        redis_store.pend([(0, offset, {b"p": line})])
    (value,) = redis_store.get([b"p"])
    assert len(value) <= 2 * MAX_PENDING_BYTES
    assert unpack_pending(value).events[-1].video_id == "59"
