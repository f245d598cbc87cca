"""What the console is told when the API's way to ingest is set up wrongly."""

import httpx
import pytest

from support.scripted_server import scripted_server
from watchnext.settings import Settings
from watchnext.web.access import Access
from watchnext.web.app import make_app
from watchnext_api.console.routes import Console

EVENT = {"user_id": "ann", "video_id": "a"}


async def send_event(ingest_url):
    settings = Settings(api_key="key", ingest_url=ingest_url)
    app = make_app(settings, [Console(settings, Access("key", settings.namespace), engine=None)])
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1") as http:
        return await http.post("/v1/console/events", json=EVENT, headers={"Authorization": "Bearer key"})


async def test_without_an_address_it_names_the_setting():
    reply = await send_event(None)
    assert reply.status_code == 503 and "Set WATCHNEXT_INGEST_URL" in reply.json()["error"]


@pytest.mark.parametrize(
    ("answered", "status", "cause"),
    [(401, 503, "the same WATCHNEXT_API_KEY"), (404, 503, "is not ingest"), (422, 422, "ingest's own words")],
)
async def test_refusals_name_their_cause(answered, status, cause):
    with scripted_server() as ingest:
        ingest.replies.append((answered, {"error": "ingest's own words"}))
        reply = await send_event(ingest.url)
    assert reply.status_code == status and cause in reply.json()["error"]
    assert [(seen.route, seen.rows, seen.authorization) for seen in ingest.seen] == [
        ("/v1/events", [EVENT], "Bearer key")
    ]
