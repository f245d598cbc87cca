"""The routes for running the system. All need the secret key."""

import asyncio
from typing import Annotated, Literal

import msgspec
from fastapi import FastAPI, Request, Response
from pydantic import Field

from watchnext.errors import WatchnextError
from watchnext.fields import BadRows, Id, Label, as_rfc3339, now_ms
from watchnext.funnel.funnel import Funnel
from watchnext.log.opening import LogConnection
from watchnext.models.shelved import Damaged
from watchnext.settings import Settings
from watchnext.shelf import open_shelf
from watchnext.store.control import Control
from watchnext.web.access import Access, Grant
from watchnext.web.bodies import Strict, documented_body, documented_query, read_json, read_query, reply
from watchnext.web.errors import Refusal
from watchnext_api.engine import Engine
from watchnext_api.status import Status


class TokenRequest(Strict):
    user_id: Id
    audiences: Annotated[tuple[Label, ...], Field(max_length=64)] = ()
    expires_in_seconds: float = Field(3600, gt=0, le=30 * 86400)


class VideoRequest(Strict):
    video_id: Id


class ModelRequest(Strict):
    version: Id


class ExportRequest(Strict):
    kind: Literal["events", "videos", "users"]


class Operating:
    def __init__(self, settings: Settings, connection: LogConnection, access: Access, engine: Engine) -> None:
        self._settings, self._connection, self._access, self._engine = settings, connection, access, engine
        self.status = Status(settings, connection, engine)

    def mount(self, app: FastAPI) -> None:
        for method, path, route, documentation in (
            ("GET", "/v1/status", self.read_status, None),
            ("GET", "/v1/videos", self.read_video, documented_query(VideoRequest)),
            ("POST", "/v1/tokens", self.mint_token, documented_body(TokenRequest)),
            ("POST", "/v1/train", self.train, None),
            ("GET", "/v1/models", self.list_models, None),
            ("POST", "/v1/models", self.serve_model, documented_body(ModelRequest)),
            ("POST", "/v1/rebuild", self.rebuild, None),
            ("GET", "/v1/export", self.export, documented_query(ExportRequest)),
        ):
            app.add_api_route(path, route, methods=[method], openapi_extra=documentation)

    def _admit_plain(self, request: Request) -> None:
        self._access.require_key(request)
        read_query(request, Strict)

    async def read_status(self, request: Request) -> Response:
        """Lag, counts, the served model, and the cause of any stall."""
        self._admit_plain(request)
        return reply(await self.status.read())

    async def read_video(self, request: Request) -> Response:
        """A video's entry in the catalogue."""
        self._access.require_key(request)
        video_id = read_query(request, VideoRequest).video_id

        def find(funnel: Funnel) -> dict[str, object] | None:
            funnel.catch_up()
            return funnel.catalog.videos.get(funnel.mirror.numbers.get(video_id, -1))

        if not (video := await self._engine.with_funnel(find)):
            raise Refusal(404, "The catalogue has no such video.")
        return reply(video)

    async def mint_token(self, request: Request) -> Response:
        """An expiring token with which a browser can send one viewer's events and read their lists."""
        self._access.require_key(request)
        asked = await read_json(request, TokenRequest)
        grant = Grant(asked.user_id, asked.audiences, now_ms() + round(asked.expires_in_seconds * 1000))
        return reply({"token": self._access.mint(grant), "expires_at": as_rfc3339(grant.expires_ms)})

    async def train(self, request: Request) -> Response:
        """Ask for training. It is over when `training.answered` in the status reaches `request`."""
        self._admit_plain(request)
        return reply({"request": Control(self._engine.store).count("train_requests", more=1)}, 202)

    async def list_models(self, request: Request) -> Response:
        """The kept versions, newest first, with their scores."""
        self._admit_plain(request)
        models, cards = self._engine.models, []
        for version in reversed(await asyncio.to_thread(models.versions)):
            try:
                card = await asyncio.to_thread(models.card, version)
                cards.append(msgspec.to_builtins(card) | {"trained_at": as_rfc3339(card.trained_ms)})
            except WatchnextError as error:
                cards.append({"version": version, "problem": str(error)})
        return reply({"current": await asyncio.to_thread(models.current), "models": cards})

    async def serve_model(self, request: Request) -> Response:
        """Roll back, or forward, to a kept version."""
        self._access.require_key(request)
        version, models = (await read_json(request, ModelRequest)).version, self._engine.models
        if version not in await asyncio.to_thread(models.versions):
            raise BadRows.at(None, "version", "no such model is kept")
        try:
            await asyncio.to_thread(lambda: models.parts(models.card(version)))
        except Damaged as error:
            raise BadRows.at(None, "version", str(error)) from None
        await asyncio.to_thread(models.publish, version)
        return reply({"current": version})

    async def rebuild(self, request: Request) -> Response:
        """Start Redis's state again from the stored events. Lists get a 503 until it has caught up."""
        self._admit_plain(request)
        self._engine.store.attach(rebuild=True)
        return reply({"rebuilding": True}, 202)

    async def export(self, request: Request) -> Response:
        """All stored events as Parquet, or videos or viewers as NDJSON."""
        # Imported here because polars is large, and serving lists does not need it.
        from watchnext.archive.archive import Archive
        from watchnext.archive.exporting import export
        from watchnext.archive.history import read_history

        self._access.require_key(request)
        kind = read_query(request, ExportRequest).kind
        history = await read_history(Archive(open_shelf(self._settings, "archive")), self._connection.log)
        return Response(await asyncio.to_thread(export, history, kind), media_type="application/octet-stream")
