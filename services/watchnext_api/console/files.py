"""The console's files and the player script. They hold no data, so they need no key."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

FOLDER = Path(__file__).with_name("static")
POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors")),
    "require-trusted-types-for 'script'",  # so the browser refuses to read any string as markup
)
HEADERS = {
    "Content-Security-Policy": "; ".join(POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # or an upgrade could leave old modules beside new ones
}


class Files(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=FOLDER)

    def mount(self, app: FastAPI) -> None:
        async def console(request: Request) -> Response:
            return await self.get_response("index.html", request.scope)

        async def player(request: Request) -> Response:
            return await self.get_response("watchnext.js", request.scope)

        app.add_route("/", console, include_in_schema=False)
        app.add_route("/watchnext.js", player, include_in_schema=False)
        app.mount("/console", self)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response
