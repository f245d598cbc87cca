"""Many small dicts in a third of the memory."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

import msgspec

Key = TypeVar("Key")


class PackedDicts(Mapping[Key, dict[str, Any]]):
    """Each is kept as JSON, so a change to one that was read is not kept."""

    def __init__(self) -> None:
        self.json: dict[Key, bytes] = {}

    def __getitem__(self, key: Key) -> dict[str, Any]:
        return msgspec.json.decode(self.json[key])

    def __setitem__(self, key: Key, fields: dict[str, Any]) -> None:
        self.json[key] = msgspec.json.encode(fields)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.json)

    def __len__(self) -> int:
        return len(self.json)

    def copy(self, only: Iterable[Key] | None = None) -> "PackedDicts[Key]":
        copied = PackedDicts[Key]()
        copied.json = self.json.copy() if only is None else {key: self.json[key] for key in only}
        return copied
