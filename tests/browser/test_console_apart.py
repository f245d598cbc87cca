"""The console of a cluster, where ingest is a service of its own."""

import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from support.console import Console
from support.system import WATCHNEXT, Api, Command
from watchnext_cli.servers.ports import free_port

KEY = "a key+for/this=cluster"


@pytest.fixture
def start(chromium, kafka_servers, redis_url, namespace, tmp_path):
    shared = {"kafka": kafka_servers, "redis": redis_url, "namespace": namespace, "api_key": KEY}

    def start(name, **settings):
        port = free_port()
        env = os.environ | {f"WATCHNEXT_{key.upper()}": value for key, value in (shared | settings).items()}
        service = Api(f"http://127.0.0.1:{port}", KEY)
        service.command = Command([WATCHNEXT, name, "--port", str(port)], env, tmp_path / f"{port}.log")
        stack.callback(service.command.stop)
        stack.callback(service.http.close)
        return service

    with ExitStack() as stack:
        yield start


def test_from_an_empty_cluster_to_a_hidden_video(page, start):
    ingest, processor = start("ingest"), start("processor")
    api = start("api", ingest_url=ingest.url)
    for service in (ingest, processor, api):
        service.command.wait_for(service.ready)
    console = Console(page, api)
    expect(console.card("Catalogue")).to_contain_text("The catalogue is empty")

    ingest.post("videos", [{"video_id": "a", "title": "First"}, {"video_id": "b", "title": "Second"}])
    console.go("watch", viewer="ann", video="a")
    console.button("Finish").click()
    expect(console.card("Player").locator("strong")).to_have_text("Second")
    assert api.settle()["views"] == api.get("console/counters")["events"]["count"] == 1

    console.go("video", video="b")
    console.button("Hide").click()
    expect(console.button("Bring back")).to_be_visible()
    assert api.ids("trending") == ["a"]

    ingest.command.stop()
    console.button("Bring back").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot reach ingest at WATCHNEXT_INGEST_URL")
    console.go("live")
    expect(page.get_by_role("alert").filter(has_text="cannot reach ingest")).to_be_visible()
    expect(console.card("Memory").locator(".reading")).to_contain_text("MB")
