"""The store in Redis."""

import secrets
import time
from collections.abc import Iterable, Sequence
from hashlib import sha1
from importlib.resources import files
from itertools import chain
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError, RedisError
from redis.retry import Retry

from watchnext.errors import Unavailable, WatchnextError
from watchnext.store import keys
from watchnext.store.base import Replaced, Write

FORMAT = 1  # state in another format is rebuilt from the archive and the log
MAX_PENDING_BYTES = 2_000_000
STREAM_PAGE = 20

SCRIPTS = {
    name: (files("watchnext.store") / "scripts" / f"{name}.lua").read_bytes()
    for name in ("attach", "commit", "pend")
}
SCRIPTS["commit when full"] = SCRIPTS["commit"].replace(b"#!lua", b"#!lua flags=allow-oom", 1)
SCRIPT_HASHES = {name: sha1(source).hexdigest() for name, source in SCRIPTS.items()}


class RedisStore:
    """One connection, for one thread. Calls block, so after a timeout they fail at once for a while."""

    def __init__(self, url: str, namespace: str, timeout_seconds: float) -> None:
        self.namespace = f"{namespace}:".encode()
        self.epoch = b""
        self._head = self.namespace + b"head"
        self._retired = self.namespace + b"retired"
        self._prefix = self.namespace
        self._timeout_seconds = timeout_seconds
        self._resting_until = 0.0
        self._sweep_cursors: dict[bytes, bytes] = {}
        try:
            pool = redis.ConnectionPool.from_url(
                url,
                protocol=2,
                socket_timeout=timeout_seconds,
                socket_connect_timeout=timeout_seconds,
                retry=Retry(NoBackoff(), 0),  # a script that is sent again could be applied twice
            )
            self._connection = pool.make_connection()
        except (ValueError, TypeError):
            raise WatchnextError("WATCHNEXT_REDIS is not a redis://, rediss:// or unix:// URL.") from None
        self._connected = False

    def close(self) -> None:
        self._connected = False
        self._connection.disconnect()

    def call(self, *command: Any) -> Any:
        """Run one command. Raises `Replaced` if it took a new connection, and that found a new epoch."""
        if not self._connected:
            self.attach()
        return self._send(*command)

    def _send(self, *command: Any) -> Any:
        if self._resting_until and time.monotonic() < self._resting_until:
            raise Unavailable("Redis is not answering.")
        try:
            self._connection.send_command(*command, check_health=False)
            return self._connection.read_response()
        except NoScriptError:
            raise
        except RedisError as error:
            if not isinstance(error, redis.ResponseError):
                self.close()
            if isinstance(error, redis.TimeoutError):
                self._resting_until = time.monotonic() + self._timeout_seconds
            raise Unavailable(f"Redis cannot be used: {error}") from error

    def attach(self, rebuild: bool = False) -> None:
        """Learn the epoch. Every connection begins with this, so none can miss a restart."""
        arguments = (2, self._head, self._retired, FORMAT, secrets.token_hex(3), int(rebuild))
        known, self.epoch = self.epoch, self._send("EVAL", SCRIPTS["attach"], *arguments)
        self._prefix = self.namespace + self.epoch.split()[1] + b":"
        self._connected = True
        if self.epoch != known and not rebuild:
            raise Replaced("Redis has restarted or is being rebuilt.")

    def connect(self) -> None:
        """For the start of a piece of work, when nothing has been read yet that a new epoch would void."""
        if not self._connected:
            try:
                self.attach()
            except Replaced:
                return

    def _replaced(self) -> Replaced:
        self._connected = False
        return Replaced("Redis has restarted or is being rebuilt.")

    def _run(self, script: str, *arguments: Any) -> bool:
        try:
            done = self.call("EVALSHA", SCRIPT_HASHES[script], 1, self._head, self.epoch, *arguments)
        except NoScriptError:
            done = self.call("EVAL", SCRIPTS[script], 1, self._head, self.epoch, *arguments)
        if done < 0:
            raise self._replaced()
        return bool(done)

    def get(self, wanted: Sequence[bytes]) -> list[bytes | None]:
        prefix = self._prefix
        epoch, *values = self.call("MGET", self._head, *[prefix + key for key in wanted])
        if epoch != self.epoch:
            raise self._replaced()
        return values

    def commit(self, write: Write) -> bool:
        prefix, arguments = self._prefix, list[Any]()
        runs: list[dict[bytes, Any]] = [
            write.expected,
            write.values,
            write.settled,
            write.entries,
            write.trims,
        ]
        for run in runs:
            arguments.append(len(run))
            for key, value in run.items():
                arguments += prefix + key, value
        return self._run("commit when full" if write.frees_memory else "commit", *arguments)

    def keep_for(self, key: bytes, value: bytes, seconds: int) -> None:
        self.call("SET", self._prefix + key, value, "EX", seconds)

    def entries_after(self, stream: bytes, position: int) -> list[tuple[int, bytes]]:
        entries = self.call("XRANGE", self._prefix + stream, position + 1, "+", "COUNT", STREAM_PAGE)
        return [(int(place[:-2]), entry) for place, (_, entry) in entries]

    def count_entries(self, stream: bytes) -> int:
        return self.call("XLEN", self._prefix + stream)

    def pend(self, records: Iterable[tuple[int, int, dict[bytes, bytes]]]) -> None:
        """Takes each record's partition, offset and lines by key."""
        arguments: list[Any] = [self._prefix, MAX_PENDING_BYTES]
        for partition, offset, lines in records:
            arguments += keys.offset(partition), offset, len(lines), *chain.from_iterable(lines.items())
        self._run("pend", *arguments)

    def delete_retired(self) -> bool:
        """Delete some keys of generations that a rebuild left behind. False once there are none."""
        if not (generation := self.call("SRANDMEMBER", self._retired)):
            return False
        cursor, deadline = self._sweep_cursors.pop(generation, b"0"), time.monotonic() + 0.05
        while time.monotonic() < deadline:
            cursor, found = self.call(
                "SCAN", cursor, "MATCH", self.namespace + generation + b":*", "COUNT", 2000
            )
            if found:
                self.call("UNLINK", *found)
            if cursor == b"0":
                self.call("SREM", self._retired, generation)
                return True
        self._sweep_cursors[generation] = cursor
        return True

    def info(self, section: str) -> dict[str, str]:
        lines = self.call("INFO", section).decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def require_no_eviction(self) -> None:
        memory = self.info("memory")
        if int(memory["maxmemory"]) and memory["maxmemory_policy"] != "noeviction":
            raise WatchnextError(
                f"Redis's maxmemory-policy is {memory['maxmemory_policy']}, which would silently drop counts. "
                "Set it to noeviction."
            )
