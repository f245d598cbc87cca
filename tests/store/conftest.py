from contextlib import closing

import pytest

from watchnext.store.memory import MemoryStore
from watchnext.store.redis import RedisStore


@pytest.fixture
def redis_store(redis_url, namespace):
    with closing(RedisStore(redis_url, namespace, timeout_seconds=30)) as store:
        store.connect()
        yield store


@pytest.fixture(params=["memory", "redis"])
def store(request):
    return MemoryStore() if request.param == "memory" else request.getfixturevalue("redis_store")
