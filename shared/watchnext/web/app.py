"""The HTTP app that one or more services mount their routes on."""

from collections.abc import Sequence
from importlib.metadata import version
from inspect import signature
from typing import Protocol

from fastapi import FastAPI
from fastapi.routing import APIRoute
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from watchnext.running import Job
from watchnext.settings import Settings
from watchnext.web.bodies import reply
from watchnext.web.errors import EXPLAINED, explain
from watchnext.web.specification import complete_specification


class Service(Protocol):
    def mount(self, app: FastAPI) -> None: ...

    def jobs(self) -> list[Job]: ...

    async def require_ready(self) -> None:
        """Raises `Unavailable` with the cause."""
        ...


def make_app(settings: Settings, services: Sequence[Service]) -> ASGIApp:
    app = FastAPI(title="watchnext", version=version("watchnext"), redoc_url=None)
    for kind in EXPLAINED:
        app.add_exception_handler(kind, explain)
    for service in services:
        service.mount(app)

    @app.get("/healthz", summary="Liveness")
    async def healthz() -> Response:
        return reply({"alive": True})

    @app.get("/readyz", summary="Whether this service can answer")
    async def readyz() -> Response:
        for service in services:
            await service.require_ready()
        return reply({"ready": True})

    @app.get("/metrics", summary="Prometheus metrics")
    async def metrics() -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    complete_specification(app.openapi())
    direct = Direct(app)
    if not settings.cors_origins:
        return direct
    return CORSMiddleware(direct, settings.cors_origins, ["GET", "POST"], ["Authorization"], max_age=7200)


class Direct:
    """Calls a route that reads its own request at once. FastAPI's way to it costs as much as a short list."""

    def __init__(self, app: FastAPI) -> None:
        self._app = app
        self._endpoints = {
            (method, route.path): route.endpoint
            for route in app.routes
            if isinstance(route, APIRoute) and list(signature(route.endpoint).parameters) == ["request"]
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (endpoint := self._endpoints.get((scope["method"], scope["path"]))):
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            response = await endpoint(request)
        except EXPLAINED as error:
            response = await explain(request, error)
        await response(scope, receive, send)
