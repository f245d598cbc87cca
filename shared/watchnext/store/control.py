"""What services tell each other: requests to train, and how each duty is going. A rebuild keeps it."""

from typing import Any, Literal

import msgspec

from watchnext.fields import now_ms
from watchnext.store.redis import RedisStore

Duty = Literal["processing", "archiving", "training"]


class Report(msgspec.Struct):
    at_ms: int
    problem: str | None = None
    details: dict[str, Any] = {}


class Control:
    def __init__(self, store: RedisStore) -> None:
        self._store, self._key = store, store.namespace + b"control"

    def _call(self, command: str, *arguments: object) -> Any:
        self._store.connect()
        return self._store.call(command, self._key, *arguments)

    def count(self, name: Literal["train_requests", "dead_letters"], more: int = 0) -> int:
        return self._call("HINCRBY", name, more) if more else int(self._call("HGET", name) or 0)

    def buried_to(self, partition: int) -> int:
        return int(self._call("HGET", f"buried:{partition}") or 0)

    def note_buried(self, partition: int, offset: int) -> None:
        self._call("HSET", f"buried:{partition}", offset + 1)
        self.count("dead_letters", 1)

    def report(self, duty: Duty, problem: str | None = None, **details: Any) -> None:
        self._call("HSET", duty, msgspec.json.encode(Report(now_ms(), problem, details)))

    def report_of(self, duty: Duty) -> Report | None:
        value = self._call("HGET", duty)
        return value and msgspec.json.decode(value, type=Report)
