"""The shapes of what a caller passes."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

Id = str | int
Ids = Id | Iterable[Id]
Labels = str | Iterable[str]
Row = Mapping[str, Any]
Rows = Row | Iterable[Row]


class ListOptions(TypedDict, total=False):
    """What every list takes. None is the same as leaving an option out."""

    count: int | None
    exclude: Ids | None
    cursor: str | None
    category: Labels | None
    channel: Labels | None
    language: Labels | None
    max_duration_seconds: float | None
    audience: Labels | None
    rewatch_after_days: float | None
    query: str | None
    groups: Labels | None
    method: str | None
    explain: bool | None
