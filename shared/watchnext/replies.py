"""The shapes of replies, for the client and the OpenAPI specification. The client needs this to stay light."""

from typing import Required

from typing_extensions import TypedDict  # before Python 3.12, pydantic takes only this one

SILENCE = "No word of"  # begins the status's problem with a service that has stopped reporting


class Explanation(TypedDict):
    sources: dict[str, float]
    rules: dict[str, float]


class Item(TypedDict, total=False):
    video_id: Required[str]
    score: Required[float]
    reason: Required[str]
    position_seconds: float
    explain: Explanation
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
