"""The routes that only the console uses. They need the secret key, and are no part of the public API."""

import asyncio
from typing import Annotated

from fastapi import FastAPI, Request, Response
from pydantic import Field

from watchnext.fields import Id, Text
from watchnext.funnel.request import BLEND, METHOD_NAMES
from watchnext.models.registry import METHODS
from watchnext.playlist_ids import experiment_arm
from watchnext.settings import Settings
from watchnext.web.access import Access
from watchnext.web.bodies import Strict, read_query, reply
from watchnext_api.console.counters import read_counters
from watchnext_api.console.files import Files
from watchnext_api.console.ingest import IngestLink
from watchnext_api.console.lookups import describe, history, prepare_search
from watchnext_api.engine import Engine


class SearchRequest(Strict):
    query: Text = ""
    count: int = Field(12, ge=1, le=100)


class DescribeRequest(Strict):
    video_id: Annotated[tuple[Id, ...], Field(max_length=100)] = ()


class HistoryRequest(Strict):
    user_id: Id
    video_id: Id | None = None


class Console:
    def __init__(self, settings: Settings, access: Access, engine: Engine) -> None:
        self._settings, self._access, self._engine = settings, access, engine

    def mount(self, app: FastAPI) -> None:
        self._ingest = IngestLink(self._settings, app)
        for method, name, route in (
            ("GET", "site", self.site),
            ("GET", "search", self.search),
            ("GET", "describe", self.describe),
            ("GET", "history", self.history),
            ("GET", "counters", self.counters),
            ("POST", "events", self.send_events),
            ("POST", "videos", self.put_videos),
        ):
            app.add_api_route(f"/v1/console/{name}", route, methods=[method], include_in_schema=False)
        Files().mount(app)

    async def site(self, request: Request) -> Response:
        """Answers even while Redis is down, so that signing in works and the console can say so."""
        self._access.require_key(request)
        read_query(request, Strict)
        trained = self._engine.model.methods if self._engine.model else {}
        methods = [{"name": name, "ready": name in trained or name not in METHODS} for name in METHOD_NAMES]
        return reply({"namespace": self._settings.namespace, "methods": methods})

    async def search(self, request: Request) -> Response:
        self._access.require_key(request)
        asked = read_query(request, SearchRequest)
        search = await self._engine.with_funnel(lambda at: prepare_search(at, asked.query, asked.count))
        found = await asyncio.to_thread(search)
        return reply({"items": await self._engine.with_funnel(lambda at: describe(at, found))})

    async def describe(self, request: Request) -> Response:
        self._access.require_key(request)
        asked = read_query(request, DescribeRequest)
        return reply({"items": await self._engine.with_funnel(lambda at: describe(at, asked.video_id))})

    async def history(self, request: Request) -> Response:
        self._access.require_key(request)
        asked = read_query(request, HistoryRequest)
        past = await self._engine.with_funnel(lambda at: history(at, asked.user_id, asked.video_id))
        return reply(past | {"arm": experiment_arm(asked.user_id, self._settings.experiment or [BLEND])})

    async def counters(self, request: Request) -> Response:
        self._access.require_key(request)
        read_query(request, Strict)
        return reply(await read_counters(self._ingest))

    async def send_events(self, request: Request) -> Response:
        self._access.require_key(request)
        return await self._ingest.post("events", request)

    async def put_videos(self, request: Request) -> Response:
        self._access.require_key(request)
        return await self._ingest.post("videos", request)
