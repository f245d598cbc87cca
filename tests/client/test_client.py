import asyncio
import socket
import subprocess
import sys
from contextlib import ExitStack
from datetime import UTC, datetime

import httpx
import pytest

from support.scripted_server import HANG_UP, scripted_server
from watchnext.catalog import Video
from watchnext.client import AsyncClient, Client, Item, Refused, exchange
from watchnext.errors import BadInput, Unavailable, WatchnextError

WATCH = {"user_id": "u", "video_id": "v"}


class Awaited:
    """Lets each test drive the async client as it does the sync one."""

    def __init__(self, client, runner):
        self.client, self.runner = client, runner

    def __getattr__(self, name):
        return lambda *args, **kwargs: self.runner.run(getattr(self.client, name)(*args, **kwargs))


@pytest.fixture
def server():
    with scripted_server() as server:
        yield server


@pytest.fixture(params=["sync", "async"])
def connect(request, server, monkeypatch):
    monkeypatch.setattr(exchange, "FIRST_PAUSE_SECONDS", 0.001)
    with ExitStack() as stack:

        def connect(url=server.url, **options):
            if request.param == "sync":
                return stack.enter_context(Client(url, "secret", **options))
            client = Awaited(AsyncClient(url, "secret", **options), stack.enter_context(asyncio.Runner()))
            stack.callback(client.aclose)
            return client

        yield connect


ROUTES = [
    (
        lambda c: c.put_videos({"video_id": "v", "title": None}),
        "ingest POST /v1/videos",
        {},
        [{"video_id": "v", "title": None}],
    ),
    (lambda c: c.delete_video("a/b&é"), "ingest DELETE /v1/videos", {"video_id": ["a/b&é"]}, []),
    (lambda c: c.get_video(7), "api GET /v1/videos", {"video_id": ["7"]}, []),
    (lambda c: c.put_users([{"user_id": 1}]), "ingest POST /v1/users", {}, [{"user_id": 1}]),
    (lambda c: c.erase_user("007"), "ingest DELETE /v1/users", {"user_id": ["007"]}, []),
    (
        lambda c: c.merge_users("a", "b"),
        "ingest POST /v1/users/merge",
        {},
        [{"from_user_id": "a", "user_id": "b"}],
    ),
    (
        lambda c: c.playlist(history=iter("ab"), category="news", cursor=None),
        "api POST /v1/playlist",
        {},
        [{"history": ["a", "b"], "category": ["news"]}],
    ),
    (lambda c: c.home(0), "api POST /v1/home", {}, [{"user_id": 0}]),
    (
        lambda c: c.related("v", exclude=["a", "b"], explain=True),
        "api GET /v1/related",
        {"video_id": ["v"], "exclude": ["a", "b"], "explain": ["true"]},
        [],
    ),
    (lambda c: c.trending(count=3), "api GET /v1/trending", {"count": ["3"]}, []),
    (lambda c: c.continue_watching("u"), "api GET /v1/continue", {"user_id": ["u"]}, []),
    (lambda c: c.neighbors("v"), "api GET /v1/neighbors", {"video_id": ["v"]}, []),
    (lambda c: c.mint_token("u", "fr"), "api POST /v1/tokens", {}, [{"user_id": "u", "audiences": ["fr"]}]),
    (lambda c: c.train(), "api POST /v1/train", {}, []),
    (lambda c: c.rebuild(), "api POST /v1/rebuild", {}, []),
    (lambda c: c.report(), "api GET /v1/report", {}, []),
    (lambda c: c.status(), "api GET /v1/status", {}, []),
    (lambda c: c.request("POST", "/v1/events", content=b"1\n2"), "ingest POST /v1/events", {}, [1, 2]),
]


def test_each_route_reaches_its_service(connect, server):
    with scripted_server() as ingest:
        client = connect(ingest_url=ingest.url + "/")
        for call, place, query, rows in ROUTES:
            service, method, route = place.split()
            call(client)
            seen = (ingest if service == "ingest" else server).seen.pop()
            assert seen == (method, route, query, rows, "Bearer secret")


def test_events_go_in_batches_in_order(connect, server):
    at = datetime(2026, 3, 1, tzinfo=UTC)
    client = connect(batch_rows=2)
    assert client.send_events({"user_id": n, "video_id": "v", "timestamp": at} for n in range(5)) == 5
    assert client.send_events([]) == 0
    assert [[row["user_id"] for row in seen.rows] for seen in server.seen] == [[0, 1], [2, 3], [4]]
    assert server.seen[0].rows[0]["timestamp"] == "2026-03-01T00:00:00+00:00"


def test_a_retry_sends_the_same_time(connect, server):
    server.replies = [HANG_UP, (503, {"error": "catching up"})]
    assert connect().send_events(WATCH) == 1
    first, second, third = server.seen
    assert first == second == third
    assert first.rows[0]["timestamp"] > 1e12
    assert "timestamp" not in WATCH


def test_retries_end_with_the_cause(connect, server):
    server.usual_reply = (503, {"error": "Kafka is down"})
    with pytest.raises(Unavailable, match="Kafka is down"):
        connect(retry_seconds=0.05).status()


def test_a_refusal_is_not_retried_and_counts_rows_from_the_start(connect, server):
    problem = {"row": 1, "field": "rating", "cause": "too low"}
    server.replies = [(202, {}), (422, {"error": "row 1, rating: too low", "problems": [problem]})]
    with pytest.raises(Refused, match="first 2 rows were accepted") as refusal:
        connect(batch_rows=2).send_events([WATCH] * 6)
    assert (refusal.value.status, refusal.value.problems) == (422, [{**problem, "row": 3}])
    assert len(server.seen) == 2


def test_a_value_that_json_cannot_hold_names_its_row(connect):
    with pytest.raises(BadInput, match="row 1"):
        connect().send_events([WATCH, {**WATCH, "rating": float("nan")}])


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, {"error": "wrong"}), "refused the key"),
        ((404, b"<html>"), "HTTP 404"),
        ((200, b"<html>"), "not answer in JSON"),
    ],
)
def test_other_replies(connect, server, reply, message):
    server.replies = [reply]
    with pytest.raises(WatchnextError, match=message):
        connect().status()


def test_nothing_listening(connect, monkeypatch):
    monkeypatch.setattr(exchange, "FIRST_CONTACT_SECONDS", 0.01)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="is `watchnext serve` running"):
            connect(f"http://127.0.0.1:{deaf.getsockname()[1]}", retry_seconds=3600).status()


def test_proxy_variables_do_not_divert_loopback(connect, server, monkeypatch):
    with scripted_server() as proxy:
        for name in ("http_proxy", "all_proxy", "no_proxy"):
            monkeypatch.setenv(name, "" if name == "no_proxy" else proxy.url)
            monkeypatch.delenv(name.upper(), raising=False)
        connect().status()
    assert (len(server.seen), proxy.seen) == (1, [])


def test_waiting_on_a_busy_site_ends_once_what_came_before_is_refreshed(connect, server):
    def busy(*positions):
        names = "accepted", "applied", "journaled", "refreshed"
        return {
            "lag": 7,
            "ready": True,
            "positions": {name: [at, 0] for name, at in zip(names, positions, strict=True)},
        }

    statuses = [
        busy(10, 5, 3, 3),
        busy(20, 10, 6, 3),
        busy(30, 25, 9, 5),
        busy(40, 35, 12, 6),
        busy(50, 50, 15, 15),
    ]
    server.replies = [(200, status) for status in statuses]
    assert connect().wait_until_applied() == statuses[3]


def test_routes_that_read_every_event_get_longer_to_answer(server, monkeypatch):
    waits, send = [], httpx.Client.send

    def noting(client, request):
        waits.append(request.extensions["timeout"]["read"])
        return send(client, request)

    monkeypatch.setattr(httpx.Client, "send", noting)
    with Client(server.url, "key", timeout_seconds=7) as client:
        client.status()
        client.export("events")
        client.report()
    assert waits == [7, 700, 700]


def test_waiting_ends_at_lag_zero_or_at_a_stall(connect, server):
    server.replies = [(200, {"lag": 9}), (503, {"error": "rebuilding"}), (200, {"lag": 4})]
    lags = []
    assert connect().wait_until_applied(on_lag=lags.append) == {"lag": 0}
    assert lags == [9, 4]
    server.usual_reply = (200, {"lag": 4})
    with pytest.raises(Unavailable, match="lag is 4"):
        connect().wait_until_applied(stall_seconds=0.03)


@pytest.mark.parametrize(
    ("url", "key"), [("127.0.0.1:8000", "secret"), ("http://127.0.0.1:8000", "secret\n")]
)
def test_a_bad_address_or_key_is_refused_without_showing_the_key(url, key):
    with pytest.raises(WatchnextError) as refusal:
        Client(url, key)
    assert "secret" not in str(refusal.value)


def test_an_item_has_every_field_of_a_video():
    assert Item.__annotations__.keys() >= Video.__annotations__.keys()


def test_it_imports_without_the_heavy_libraries():
    heavy = {"pydantic", "numpy", "msgspec", "polars"}
    code = f"import sys, watchnext.client; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
