"""Tests run only against servers that they start, whatever the caller's environment names."""

import os
import secrets
from pathlib import Path

import pytest

from watchnext_cli.servers.kafka import local_kafka
from watchnext_cli.servers.redis import RedisServer


def pytest_configure():
    for name in [name for name in os.environ if name.upper().startswith("WATCHNEXT_")]:
        del os.environ[name]


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("REAL_DATA")):
        pytest.skip("set REAL_DATA to the folder of public data sets")
    return Path(folder).resolve(strict=True)


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server.url


@pytest.fixture(scope="session")
def kafka_servers(tmp_path_factory):
    with local_kafka(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker.servers


@pytest.fixture
def namespace():
    return f"test-{secrets.token_hex(6)}"
