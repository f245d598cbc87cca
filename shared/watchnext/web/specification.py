"""The replies' part of the OpenAPI specification. Routes write plain JSON, so FastAPI cannot infer it."""

from typing import Any, NotRequired

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from watchnext.catalog import Video
from watchnext.replies import Neighbors, Token, VideoList


class Problem(TypedDict):
    row: int | None
    field: str | None
    cause: str


class Error(TypedDict):
    error: str
    problems: NotRequired[list[Problem]]


class Accepted(TypedDict):
    accepted: int


class Status(TypedDict):
    """Among other fields."""

    lag: int
    views: int
    model: str | None
    healthy: bool
    problems: dict[str, str]


LISTS = ("playlist", "home", "related", "trending", "continue")
WRITTEN = ("events", "videos", "users")
REPLIES: dict[str, Any] = {
    **{f"{verb} /v1/{name}": VideoList for verb in ("get", "post") for name in LISTS},
    **{f"{verb} /v1/{name}": Accepted for verb in ("post", "delete") for name in WRITTEN},
    "post /v1/users/merge": Accepted,
    "get /v1/neighbors": Neighbors,
    "get /v1/videos": Video,
    "get /v1/status": Status,
    "post /v1/tokens": Token,
}
OTHER_MEDIA = {"get /v1/export": "application/octet-stream", "get /metrics": "text/plain"}
ACCEPTING = ("post /v1/train", "post /v1/rebuild")
ERRORS = {
    "401": "The key or token is missing, wrong or expired",
    "403": "A browser token may not do this",
    "404": "No such video",
    "413": "Too large a body, or too many rows",
    "422": "A bad field or parameter",
    "503": "Starting, or the log or Redis is down. Try again",
}


def _error_statuses(route: str, operation: dict[str, Any]) -> list[str]:
    if " /v1/" not in route:
        return ["503"] * (route == "get /readyz")
    return [
        "401",
        "403",
        *["404"] * (route == "get /v1/videos"),
        *["413"] * ("requestBody" in operation),
        "422",
        "503",
    ]


def complete_specification(specification: dict[str, Any]) -> None:
    references, definitions = TypeAdapter.json_schemas(
        [(kind, "serialization", TypeAdapter(kind)) for kind in {Error, *REPLIES.values()}],
        ref_template="#/components/schemas/{model}",
    )
    components = specification.setdefault("components", {})
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    components.setdefault("schemas", {}).update(definitions["$defs"])

    def content(kind: Any) -> dict[str, Any]:
        return {"application/json": {"schema": references[kind, "serialization"]}}

    for path, operations in specification["paths"].items():
        for verb, operation in operations.items():
            route, responses = f"{verb} {path}", operation["responses"]
            status = min(responses)
            success = responses["202" if route in ACCEPTING else status] = responses.pop(status)
            if route in REPLIES:
                success["content"] = content(REPLIES[route])
            elif route in OTHER_MEDIA:
                success["content"] = {OTHER_MEDIA[route]: {}}
            for status in _error_statuses(route, operation):
                responses[status] = {"description": ERRORS[status], "content": content(Error)}
            if "parameters" in operation:
                responses["400"] = {"description": "The URL is over 64 KiB", "content": {"text/plain": {}}}
            if path.startswith("/v1/"):
                operation["security"] = [{"key": []}]
