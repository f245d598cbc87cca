"""The HTTP server that one or more services mount their routes on."""

import asyncio
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from inspect import signature
from typing import Any, Protocol, TypeGuard

import uvicorn
from fastapi import FastAPI
from fastapi.routing import APIRoute
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from watchnext.running import Job
from watchnext.settings import Settings
from watchnext.web.bodies import reply
from watchnext.web.errors import explain_errors
from watchnext.web.specification import complete_specification


class Service(Protocol):
    def mount(self, app: FastAPI) -> None: ...

    def jobs(self) -> list[Job]: ...

    async def require_ready(self) -> None:
        """Raises `Unavailable` with the cause."""
        ...


def make_app(settings: Settings, services: Sequence[Service]) -> FastAPI:
    app = FastAPI(title="watchnext", version=version("watchnext"), redoc_url=None)
    explain_errors(app)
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
    # Every route reads its own request, so FastAPI's solving of dependencies would only take time.
    app.router.routes = [
        Route(route.path, route.endpoint, methods=route.methods) if _reads_own_request(route) else route
        for route in app.router.routes
    ]
    if settings.cors_origins:
        allowed = {"allow_methods": ["GET", "POST"], "allow_headers": ["Authorization"], "max_age": 7200}
        app.add_middleware(CORSMiddleware, allow_origins=settings.cors_origins, **allowed)  # type: ignore[arg-type]
    return app


def _reads_own_request(route: BaseRoute) -> TypeGuard[APIRoute]:
    return isinstance(route, APIRoute) and list(signature(route.endpoint).parameters) == ["request"]


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the service decides when to stop


async def serve_http(app: FastAPI, listener: socket.socket) -> None:
    """Until cancelled. Requests in flight get a few seconds to finish."""
    options: dict[str, Any] = {
        "access_log": False,
        "proxy_headers": False,
        "server_header": False,
        "ws": "none",
    }
    config = uvicorn.Config(
        app, log_config=None, lifespan="off", timeout_keep_alive=75, timeout_graceful_shutdown=5, **options
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        await serving
