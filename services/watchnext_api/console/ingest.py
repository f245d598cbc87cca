"""The console's way to ingest. Where that service stands apart, a browser may have no route to it."""

import httpx
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from prometheus_client import generate_latest

from watchnext.errors import Unavailable
from watchnext.settings import Settings
from watchnext.web.bodies import read_body


class IngestLink:
    def __init__(self, settings: Settings, app: FastAPI) -> None:
        self._settings = settings
        self._in_this_process = any(getattr(route, "path", None) == "/v1/events" for route in app.routes)
        self._tls = httpx.create_ssl_context() if settings.ingest_url else True  # too slow to make each time

    async def post(self, kind: str, request: Request) -> Response:
        if self._in_this_process:
            return RedirectResponse(f"../{kind}", 307)
        answer = await self._ask("POST", f"/v1/{kind}", await read_body(request))
        return Response(answer.content, answer.status_code, media_type="application/json")

    async def metrics(self) -> str:
        if self._in_this_process:
            return generate_latest().decode()
        return (await self._ask("GET", "/metrics")).text

    async def _ask(self, method: str, path: str, body: bytes = b"") -> httpx.Response:
        if not (url := self._settings.ingest_url):
            raise Unavailable(
                "Ingest runs apart from this API. Set WATCHNEXT_INGEST_URL on the API to an address "
                "at which it can reach ingest, and restart it."
            )
        headers = {b"Authorization": f"Bearer {self._settings.key()}".encode()}
        try:
            async with httpx.AsyncClient(base_url=url, verify=self._tls, trust_env=False) as http:
                answer = await http.request(method, path, content=body, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unavailable(f"The API cannot reach ingest at WATCHNEXT_INGEST_URL: {error!r}.") from None
        if answer.status_code == 401:  # passed on, it would sign the console out
            raise Unavailable("Ingest refused the API's key. Give both the same WATCHNEXT_API_KEY.")
        if answer.status_code in (404, 405):
            raise Unavailable("What answers at WATCHNEXT_INGEST_URL is not ingest. Point it at that service.")
        return answer
