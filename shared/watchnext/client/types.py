"""The shapes of requests and replies."""

from collections.abc import Iterable, Mapping
from typing import Any, Required, TypedDict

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


class Item(TypedDict, total=False):
    video_id: Required[str]
    score: Required[float]
    reason: Required[str]
    position_seconds: float
    explain: dict[str, Any]
    title: str
    description: str
    channel: str
    categories: list[str]
    tags: list[str]
    language: str
    duration_seconds: float
    series: str
    season: int
    episode: int
    url: str
    thumbnail_url: str
    hidden: bool
    published_at: str
    available_until: str
    min_age: int
    audiences: list[str]


class VideoList(TypedDict):
    items: list[Item]
    playlist_id: str
    next: str | None


class Neighbor(TypedDict):
    video_id: str
    jaccard: float
    co_views: int


class Neighbors(TypedDict):
    viewers: int
    items: list[Neighbor]


class Token(TypedDict):
    token: str
    expires_at: str
