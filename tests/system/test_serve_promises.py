"""`watchnext serve`, embedded and on Kafka. Prefixes keep the tests' viewers and videos apart."""

import re
import secrets
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import quote

import httpx
import polars as pl
import pytest
import redis

from support.cluster import frozen
from support.recount import Recount, ml_100k, watches
from support.system import System, wait_for


@pytest.fixture(scope="module", params=["embedded", "kafka"])
def system(request, tmp_path_factory):
    kafka = request.getfixturevalue("kafka_servers") if request.param == "kafka" else None
    settings = {"kafka": kafka, "namespace": f"test-{secrets.token_hex(6)}", "kafka_keep": 0.001}
    with System(tmp_path_factory.mktemp("serve"), archive_every=0.5, **settings) as system:
        yield system


def redis_of(system):
    (path,) = {one.laddr for one in system.child("redis").net_connections("unix") if one.laddr}
    return redis.Redis.from_url(f"unix://{quote(path)}")


def on_disk(system, text):
    """The files that hold it."""
    paths = [path for path in system.data.rglob("*") if path.is_file()]
    try:
        contents = [
            pl.read_parquet(p).write_csv().encode() if p.suffix == ".parquet" else p.read_bytes()
            for p in paths
        ]
    except FileNotFoundError:
        return on_disk(system, text)
    return [path for path, content in zip(paths, contents, strict=True) if text.encode() in content]


def wait_until_archived(system, text):
    wait_for(lambda: {path.suffix for path in on_disk(system, text)} - {".rdb"} == {".parquet"})


def check_sigkill_and_importing_twice(system, sent, file):
    """Everything is killed mid-stream, and then the whole log is imported."""
    acknowledged, before = [], system.settle()["views"]

    def stream():
        with suppress(httpx.TransportError):
            for start in range(0, len(sent), 100):
                system.post("events", sent[start : start + 100])
                acknowledged.extend(sent[start : start + 100])

    with ThreadPoolExecutor() as pool:
        streaming = pool.submit(stream)
        wait_for(lambda: len(acknowledged) > len(sent) / 5 or streaming.done())
        system.stop(signal.SIGKILL)
    streaming.result()
    assert len(acknowledged) < len(sent)
    system.start()
    system.post("events", in_flight := sent[len(acknowledged) :][:100])
    recount = Recount(acknowledged + in_flight)
    assert recount.check(system, list(recount.viewers)[:100])["views"] == before + recount.views
    for _ in range(2):
        system.cli("import", "events", file)
    recount = Recount(sent)
    assert recount.check(system)["views"] == before + recount.views


def test_neighbors_equal_a_recount_after_sigkill_and_importing_twice(system, tmp_path):
    sent = watches(1, 10_000, viewers=1500, prefix="kill ")
    pl.DataFrame(sent).write_csv(tmp_path / "events.csv")
    check_sigkill_and_importing_twice(system, sent, tmp_path / "events.csv")


def test_lists_respect_what_was_acknowledged_while_the_processor_is_down(system):
    system.post("videos", [{"video_id": f"down {n}", "categories": ["down"]} for n in range(6)])
    system.settle()
    with frozen(system.child("processor").pid):
        system.post("events", {"user_id": "down", "video_id": "down 0"})
        system.post("events", {"user_id": "down", "video_id": "down 1", "type": "dislike"})
        system.post("videos", {"video_id": "down 2", "hidden": True})
        system.ok("DELETE", "videos", video_id="down 3")
        assert set(system.ids("playlist", user_id="down", category="down")) == {"down 4", "down 5"}
        assert system.get("status")["lag"] > 0


@pytest.mark.parametrize("loss", ["wiped", "rewound"])
def test_redis_is_rebuilt_by_itself_and_nothing_is_served_until_then(system, loss):
    sent, hidden = watches(2, 600, prefix=f"{loss} "), f"{loss} hidden"
    system.post("videos", {"video_id": hidden, "categories": [loss]})
    system.send(sent[:300])
    system.settle()
    with redis_of(system) as client:
        wait_for(lambda: not client.info("persistence")["rdb_bgsave_in_progress"])
        client.config_set("save", "")
        client.save()
        system.send(sent[300:])
        system.post("videos", {"video_id": hidden, "hidden": True, "title": f"{loss} last"})
        wait_until_archived(system, f"{loss} last")
        with frozen(system.child("processor").pid):
            client.flushall() if loss == "wiped" else system.child("redis").kill()
            wait_for(lambda: "catching up" in system.call("GET", "playlist").text)
            assert not system.ready()
    Recount(sent).check(system)
    assert system.ids("playlist", category=loss) == []


def test_an_erased_viewer_leaves_everything_and_a_replay_does_not_bring_them_back(system, tmp_path):
    others, who = watches(3, 400, prefix="erase "), "someone@example.org"
    own = [event | {"user_id": who} for event in others[:20]]
    system.send([*others, *own, {"user_id": who, "type": "search", "query": f"words of {who}"}])
    system.post("users", [{"user_id": who, "age": 30}, {"user_id": "erase fan", "follows": [who]}])
    wait_until_archived(system, "erase fan")
    time.sleep(0.1)  # frozen while trimming, it would hold the embedded log's lock
    with frozen(system.child("trainer").pid):
        assert on_disk(system, who)
        system.ok("DELETE", "users", user_id=who)
        system.send(own)
        Recount(others).check(system)
        system.cli("export", tmp_path)
        assert who not in pl.read_parquet(tmp_path / "events.parquet").write_csv()
        assert who not in (tmp_path / "users.ndjson").read_text()
        system.cli("rebuild")
        Recount(others).check(system)
    with redis_of(system) as client:
        client.bgsave()  # as it does every minute
    wait_for(lambda: not on_disk(system, who))
    system.post("rebuild")
    Recount(others).check(system)


def test_ml_100k_equals_a_recount_after_sigkill_and_importing_twice(system, real_data):
    system.cli("import", "videos", real_data / "ml-100k/u.item")
    check_sigkill_and_importing_twice(system, ml_100k(real_data), real_data / "ml-100k/u.data")
    assert re.search(r"\(19\d\d\)", system.cli("playlist", "--user", "196"))


def test_data_files_are_private_and_a_stop_is_quiet(system):
    assert [path for path in (system.data, *system.data.rglob("*")) if path.stat().st_mode & 0o077] == []
    assert system.key not in (log := system.serve.log())
    assert "Traceback" not in log
    system.settle()
    log = system.serve.log()
    assert system.stop() == 0
    assert system.serve.log() == log
