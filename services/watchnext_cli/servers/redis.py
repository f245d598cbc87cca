"""A real Redis that keeps its snapshots in a folder."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import redis

from watchnext_cli.servers.conda import conda_prefix
from watchnext_cli.servers.ports import LOOPBACK, free_port
from watchnext_cli.servers.process import Server
from watchnext_cli.servers.programs import on_path

OLDEST_VERSION = 7
MAX_SOCKET_PATH_BYTES = 100  # 104 on macOS and 108 on Linux
SNAPSHOT = "redis.rdb"
OPTIONS = {
    "maxmemory-policy": "noeviction",
    "dbfilename": SNAPSHOT,
    "save": "60 1",
    "rdbcompression": "no",  # the values are packed already
    # A snapshot only shortens the catch-up from the log, so a failed one need not stop the processor.
    "stop-writes-on-bgsave-error": "no",
}


def redis_program() -> Path:
    if program := on_path("redis-server", OLDEST_VERSION):
        return program
    return conda_prefix("redis-server", f"redis-server>={OLDEST_VERSION}") / "bin/redis-server"


class RedisServer(Server):
    """Listens on the Unix socket if one is given, else on a free loopback port."""

    def __init__(self, folder: Path, socket: Path | None = None) -> None:
        if socket:
            self.url = f"unix://{quote(os.fsencode(socket))}"
            address = {"port": "0", "unixsocket": str(socket), "unixsocketperm": "600"}
        else:
            port = free_port()
            self.url = f"redis://{LOOPBACK}:{port}"
            address = {"port": str(port), "bind": LOOPBACK}
        self.snapshot = folder / SNAPSHOT
        options = {**OPTIONS, **address, "dir": str(folder)}
        words = [word for name, value in options.items() for word in (f"--{name}", value)]
        super().__init__("redis", [redis_program(), *words], log=folder / "redis.log")

    def answers(self) -> bool:
        try:
            with redis.Redis.from_url(self.url) as client:
                return bool(client.ping())
        except (redis.ConnectionError, redis.TimeoutError):
            return False

    def last_words(self) -> str:
        hint = f"\nIf {self.snapshot} cannot be read, delete it: Redis is refilled from the stored events."
        return super().last_words() + (hint if self.snapshot.exists() else "")


@contextmanager
def private_socket(folder: Path) -> Iterator[Path]:
    """A path for Redis's socket: in the folder, or in a private temporary one if that is too long."""
    path = folder.absolute() / "redis.sock"
    if len(os.fsencode(path)) <= MAX_SOCKET_PATH_BYTES:
        yield path
    else:
        with tempfile.TemporaryDirectory(prefix="watchnext-", dir="/tmp") as short:
            yield Path(short) / path.name
