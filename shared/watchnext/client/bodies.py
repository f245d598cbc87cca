"""Rows as request bodies."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple

from watchnext.errors import BadInput

BATCH_ROWS = 5_000
BATCH_BYTES = 4 << 20  # half of what a request may hold


class Batch(NamedTuple):
    body: bytes
    rows: int


def batched(lines: Iterable[bytes], most_rows: int = BATCH_ROWS) -> Iterator[Batch]:
    """Pack lines of JSON, each with its line end, into NDJSON bodies."""
    held: list[bytes] = []
    size = 0
    for line in lines:
        if held and size + len(line) > BATCH_BYTES:
            yield Batch(b"".join(held), len(held))
            held, size = [], 0
        held.append(line)
        size += len(line)
        if len(held) == most_rows:
            yield Batch(b"".join(held), len(held))
            held, size = [], 0
    if held:
        yield Batch(b"".join(held), len(held))


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value)
    raise TypeError(f"a value of type {type(value).__name__} has no JSON form")


_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=_plain)


def as_line(value: Any, place: str) -> bytes:
    try:
        return _ENCODER.encode(value).encode() + b"\n"
    except (TypeError, ValueError) as error:
        raise BadInput(f"{place}: {error}") from None
