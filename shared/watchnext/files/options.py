"""What a user can say about a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["events", "videos", "users"]


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # field -> the file's column
    units: Mapping[str, str] = field(default_factory=dict)  # field -> the unit of its column
    types: Mapping[str, str] = field(default_factory=dict)  # the file's word -> an event type, or "skip"
    ignore: Sequence[str] = ()
    date_format: str | None = None  # "dmy", "mdy", or a strptime pattern
    decimal: str | None = None  # "point" or "comma"
    encoding: str | None = None
    skip_bad_rows: bool = False
