"""The routes that answer with lists."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from prometheus_client import Histogram
from pydantic import Field

from watchnext.fields import BadRows, Id, now_ms
from watchnext.funnel.funnel import Funnel
from watchnext.funnel.neighbors import neighbors
from watchnext.funnel.ordering import Pick
from watchnext.funnel.request import BLEND, ListName, ListRequest
from watchnext.playlist_ids import experiment_arm, new_playlist_id
from watchnext.settings import Settings
from watchnext.store.viewers import Viewer
from watchnext.web.access import Access, Grant
from watchnext.web.bodies import Strict, documented_body, documented_query, read_json, read_query, reply
from watchnext.web.errors import Refusal
from watchnext_api.engine import Engine

SUMMARIES: dict[ListName, str] = {
    "playlist": "What to autoplay next",
    "home": "Personal picks",
    "related": "More like this video. Needs `video_id`",
    "trending": "What is being watched now",
    "continue": "Views left before their end. Needs `user_id`",
}
PERSONAL = ("playlist", "home")
REQUIRED = {"related": "video_id", "continue": "user_id"}
LATENCY = Histogram(
    "watchnext_list_seconds",
    "Time to make a list",
    ["list"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 1),
)


class NeighborsRequest(Strict):
    video_id: Id
    count: int = Field(10, ge=1, le=50)


def _within(grant: Grant, asked: ListRequest) -> ListRequest:
    if asked.user_id not in (None, grant.user_id):
        raise Refusal(403, "This token may read only its own viewer's lists.")
    if not set(asked.audience) <= set(grant.audiences):
        raise Refusal(403, "The token fixes the viewer's audiences. Mint one with the audiences they need.")
    if asked.explain:
        raise Refusal(403, "`explain` needs the secret key.")
    return asked.model_copy(update={"user_id": grant.user_id, "audience": asked.audience or grant.audiences})


def _item(funnel: Funnel, pick: Pick) -> msgspec.Raw:
    """The catalogue's entry is JSON already, so the two objects are joined as text."""
    entry = funnel.catalog.videos.json.get(pick.video, b"{}")
    if entry == b"{}":
        entry = msgspec.json.encode({"video_id": funnel.mirror.video_ids[pick.video]})
    placing = msgspec.json.encode({"score": pick.score, "reason": pick.reason, **pick.more})
    return msgspec.Raw(b"%b,%b" % (entry[:-1], placing[1:]))


class Lists:
    def __init__(self, settings: Settings, access: Access, engine: Engine) -> None:
        self._settings, self._access, self._engine = settings, access, engine

    def mount(self, app: FastAPI) -> None:
        for name, summary in SUMMARIES.items():
            for method, documented in (("GET", documented_query), ("POST", documented_body)):
                app.add_api_route(
                    f"/v1/{name}",
                    self._route(name),
                    methods=[method],
                    summary=summary,
                    operation_id=f"{method.lower()}_{name}",
                    openapi_extra=documented(ListRequest),
                )
        app.add_api_route("/v1/neighbors", self.neighbors, openapi_extra=documented_query(NeighborsRequest))

    def _route(self, name: ListName) -> Callable[[Request], Awaitable[Response]]:
        latency, required = LATENCY.labels(name), REQUIRED.get(name)

        async def route(request: Request) -> Response:
            began, grant = time.perf_counter(), self._access.admit(request)
            is_get = request.method == "GET"
            asked = read_query(request, ListRequest) if is_get else await read_json(request, ListRequest)
            asked = _within(grant, asked) if grant else asked
            if required and getattr(asked, required) is None:
                raise BadRows.at(None, required, "Field required")
            response = reply(await self._engine.with_viewer(asked, partial(self._list, name, asked)))
            latency.observe(time.perf_counter() - began)
            return response

        return route

    def _list(self, name: ListName, asked: ListRequest, funnel: Funnel, viewer: Viewer) -> dict[str, Any]:
        experiment = []
        if self._settings.experiment and name in PERSONAL and asked.user_id and not asked.method:
            experiment = self._settings.experiment
            arm = experiment_arm(asked.user_id, experiment)
            asked = asked if arm == BLEND else asked.model_copy(update={"method": arm})
        picks, next_cursor = funnel.page(name, asked, viewer, now_ms())
        items = [_item(funnel, pick) for pick in picks]
        playlist_id = new_playlist_id(
            name, funnel.model.version if funnel.model else None, asked.method, experiment
        )
        return {"items": items, "playlist_id": playlist_id, "next": next_cursor}

    async def neighbors(self, request: Request) -> Response:
        """The plain co-view index: unfiltered, highest Jaccard first, ties by id."""
        self._access.require_key(request)
        asked = read_query(request, NeighborsRequest)
        found = await self._engine.with_funnel(lambda at: neighbors(at.mirror, asked.video_id, asked.count))
        return reply(found)
