import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import pytest
import redis
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from watchnext.errors import WatchnextError
from watchnext_cli.servers.cache import cached
from watchnext_cli.servers.kafka import local_kafka
from watchnext_cli.servers.programs import on_path
from watchnext_cli.servers.redis import RedisServer, private_socket


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("watchnext_cli.servers.cache.user_cache_path", lambda *_, **__: tmp_path)


def test_a_download_happens_once_for_many_callers(own_cache):
    fills = []
    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(lambda _: cached("tool", fills.append), range(4)))
    assert fills == list(folders)


def test_a_broken_download_is_thrown_away(own_cache):
    def break_off(folder):
        (folder / "half").touch()
        raise OSError("the network went away")

    with pytest.raises(OSError):
        cached("tool", break_off)
    folder = cached("tool", lambda folder: (folder / "whole").touch())
    assert (folder / "whole").exists() and not (folder / "half").exists()


@pytest.mark.parametrize(("version", "taken"), [("6.2.14", False), ("7.0.0", True), ("10.1.0", True)])
def test_an_old_program_on_path_is_passed_over(tmp_path, monkeypatch, version, taken):
    program = tmp_path / "redis-server"
    program.write_text(f"#!/bin/sh\necho Redis server v={version} bits=64\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert on_path("redis-server", 7) == (program if taken else None)


@pytest.mark.parametrize("name", ["a b%3F#é", "long" * 40])
def test_redis_on_a_private_socket_keeps_its_data(tmp_path_factory, name):
    folder = tmp_path_factory.mktemp("r") / name
    folder.mkdir()
    with private_socket(folder) as socket, RedisServer(folder, socket) as server:
        assert stat.S_IMODE(socket.stat().st_mode) == 0o600
        with redis.Redis.from_url(server.url) as client:
            assert client.config_get("port", "save", "maxmemory-policy") == {
                "port": "0",
                "save": "60 1",
                "maxmemory-policy": "noeviction",
            }
            client.set("kept", 1)
        server.stop()
        server.start()
        with redis.Redis.from_url(server.url) as client:
            assert client.get("kept") == b"1"


def test_an_unreadable_snapshot_is_explained(tmp_path):
    (tmp_path / "redis.rdb").write_bytes(b"not a snapshot")
    with pytest.raises(WatchnextError, match=r"redis\.rdb cannot be read, delete it"):
        RedisServer(tmp_path).start()


@asynccontextmanager
async def admin_of(broker):
    admin = AIOKafkaAdminClient(bootstrap_servers=broker.servers)
    await admin.start()
    yield admin
    await admin.close()


async def test_kafka_keeps_its_topics_through_a_kill(tmp_path):
    with local_kafka(tmp_path) as broker:
        async with admin_of(broker) as admin:
            await admin.create_topics([NewTopic("kept", 1, 1)])
        broker.kill()
        broker.start()
        async with admin_of(broker) as admin:
            assert "kept" in await admin.list_topics()
