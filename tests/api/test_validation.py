"""Bad requests get an error that names the cause, and odd but legal ones work."""

import gzip
import json
import time

import pytest

from watchnext.fields import MAX_ROWS
from watchnext.web.bodies import MAX_BODY_BYTES

GOOD = {"user_id": "u", "video_id": "v"}
POSTED = ("events", "videos", "users", "users/merge", "tokens", "playlist", "home")


def refusal(reply):
    assert reply.status_code == 422, reply.text
    problem = reply.json()["problems"][0]
    assert problem["cause"] in reply.json()["error"]
    return problem["row"], problem["field"]


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        ({"user_id": ""}, "user_id"),
        ({"user_id": None}, "user_id"),
        ({"user_id": True}, "user_id"),
        ({"video_id": 1.5}, "video_id"),
        ({"video_id": None}, "video_id"),
        ({"video_id": "я" * 129}, "video_id"),
        ({"video_id": ["v"]}, "video_id"),
        ({"type": "stare"}, "type"),
        ({"type": "rate"}, "rating"),
        ({"type": "search"}, "query"),
        ({"type": "search", "query": "q"}, "video_id"),
        ({"watch_seconds": -1}, "watch_seconds"),
        ({"watch_seconds": 10**400}, "watch_seconds"),
        ({"watch_fraction": float("nan")}, "watch_fraction"),
        ({"position_seconds": float("inf")}, "position_seconds"),
        ({"rating": "good"}, "rating"),
        ({"timestamp": "yesterday"}, "timestamp"),
        ({"timestamp": -5}, "timestamp"),
        ({"timestamp": float("inf")}, "timestamp"),
        ({"timestamp": "1969-01-01T00:00:00Z"}, "timestamp"),
        ({"watch_secs": 5}, "watch_secs"),
    ],
)
def test_a_bad_event_refuses_the_request_by_row_and_field(system, bad, field):
    rows = [{"user_id": "u", "video_id": "refused"}, GOOD, GOOD | bad]
    for body in (json.dumps(rows), "\n".join(map(json.dumps, rows))):
        assert refusal(system.http.post("/v1/events", content=body)) == (2, field)
    system.settle()
    assert system.get("neighbors", video_id="refused") == {"viewers": 0, "items": []}


@pytest.mark.parametrize(
    ("route", "row", "field"),
    [
        ("videos", {"title": "t"}, "video_id"),
        ("videos", {"video_id": "v", "length": 3}, "length"),
        ("videos", {"video_id": "v", "duration_seconds": -1}, "duration_seconds"),
        ("videos", {"video_id": "v", "published_at": "soon"}, "published_at"),
        ("videos", {"video_id": "v", "tags": [["a"]]}, "tags.0"),
        ("users", {"user_id": "u", "age": -1}, "age"),
        ("users", {"user_id": "u", "follows": [""]}, "follows.0"),
        ("users", {"user_id": "u", "email": "x"}, "email"),
    ],
)
def test_bad_videos_and_users_are_named(system, route, row, field):
    assert refusal(system.call("POST", route, row)) == (0, field)


@pytest.mark.parametrize(
    ("route", "query", "field"),
    [
        ("playlist", "count=0", "count"),
        ("playlist", "count=101", "count"),
        ("playlist", "count=1&count=2", "count"),
        ("playlist", "user=u", "user"),
        ("playlist", "user_id=", "user_id"),
        ("playlist", "user_id=%ff", None),
        ("home", "method=magic", "method"),
        ("home", "max_duration_seconds=nan", "max_duration_seconds"),
        ("home", "rewatch_after_days=-1", "rewatch_after_days"),
        ("home", "cursor=nonsense", "cursor"),
        ("home", "cursor=%D1%8F", "cursor"),
        ("home", "cursor=" + "A" * 32, "cursor"),
        ("related", "", "video_id"),
        ("continue", "", "user_id"),
        ("neighbors", "video_id=v&count=51", "count"),
        ("neighbors", "video_id=v&user_id=u", "user_id"),
        ("status", "verbose=1", "verbose"),
        ("report", "since=never", "since"),
    ],
)
def test_bad_parameters_are_named(system, route, query, field):
    assert refusal(system.http.get(f"/v1/{route}?{query}")) == (None, field)


@pytest.mark.parametrize("route", POSTED)
def test_garbage_is_a_422(system, route):
    nested = b'{"user_id":' + b"[" * 100_000 + b"]" * 100_000 + b"}"
    surrogate, huge = rb'{"user_id":"\ud800","video_id":"v"}', b'{"user_id":%b}' % (b"9" * 5000)
    for body in (b"{", b"7", b"null", b"[1]", b"\xff\xfe\0", gzip.compress(b"{}"), nested, surrogate, huge):
        reply = system.http.post(f"/v1/{route}", content=body)
        assert reply.status_code == 422 and reply.json()["error"], body[:30]


def test_events_come_alone_in_an_array_or_as_ndjson(system):
    line = json.dumps(GOOD)
    for body, count in [
        (line, 1),
        (json.dumps(GOOD, indent=2), 1),
        (f"[{line},\n{line}]", 2),
        (f"\ufeff{line}\r\n\r\n{line}\r\n", 2),
        ("[]", 0),
    ]:
        reply = system.http.post("/v1/events", content=body)
        assert (reply.status_code, reply.json()) == (202, {"accepted": count})
    for body, row in [(f"{line}\n{line}\nnot json", 2), (f"{line}\n{{\n{line}", 1), (f"{line},{line}", 0)]:
        assert refusal(system.http.post("/v1/events", content=body)) == (row, None)
    assert refusal(system.http.post("/v1/events")) == (None, None)


def test_oversized_requests_are_a_413(system):
    too_big = b" " * (MAX_BODY_BYTES + 1)
    for body in (too_big, iter([too_big]), json.dumps([GOOD] * (MAX_ROWS + 1))):
        assert system.http.post("/v1/events", content=body).status_code == 413


def test_ids_are_kept_exactly(system):
    ids = [
        "007",
        "7",
        "a/b",
        "Видео",
        " x ",
        "a:b",
        "a,b",
        "a+b&c=%41",
        "*",
        "nul\0",
        "line\n",
        "é" * 128,
        "null",
    ]
    system.post("videos", [{"video_id": one, "categories": ["odd ids"]} for one in ids])
    system.send([{"user_id": user, "video_id": one} for user in ("007", "a/b\0") for one in ids])
    system.post("events", {"user_id": 7, "video_id": 7})
    system.settle()
    assert system.ids("neighbors", video_id="007", count=50) == [*sorted(ids[2:], key=str.encode), "7"]
    assert sorted(system.ids("home", user_id="7", category="odd ids", count=20)) == sorted(set(ids) - {"7"})
    assert system.ids("home", category="odd ids", exclude=ids[1:]) == ["007"]
    assert system.ids("home", user_id="a/b\0", category="odd ids") == []


def test_times_are_read_in_every_form(site):
    at = 1_700_000_000
    forms = [
        at,
        "2023-11-14T22:13:21Z",
        (at + 2) * 1000,
        "2023-11-15T00:13:23+02:00",
        "2023-11-14 22:13:24.5",
    ]
    forms += [time.time() + 10**6, 10**30, None]
    videos = [f"v{place}" for place in range(len(forms))]
    site.videos(*videos)
    for place in (4, 2, 0, 3, 1, 5, 6, 7):
        site.events("me", videos[place], timestamp=forms[place], watch_fraction=0.5)
    assert site.ids("continue", user_id="me") == videos[::-1]


def test_a_post_takes_one_value_or_several_and_a_get_repeats_them(site):
    site.videos("a", channel="1", language="fr")
    site.videos("b", channel="2", language="fr")
    site.videos("c", channel="3", language="fr")
    assert site.ids("home", channel=1, language="fr", groups={"device": "tv"}, exclude=None) == ["a"]
    assert set(site.ids("home", channel=["1", "2"], groups="device:tv")) == {"a", "b"}
    asked = {"category": site.prefix, "channel": ["1", "3"]}
    assert site.system.get("home", **asked)["items"] == site.system.post("home", **asked)["items"]
    assert len(site.system.ids("home", **asked)) == 2


def test_unknown_viewers_and_videos_get_a_fallback(site):
    site.videos("a", "b")
    for route in ("playlist", "home", "related", "trending"):
        assert (
            len(site.ids(route, user_id="nobody", video_id="nothing", history=["no"], exclude=["none"])) == 2
        )
    assert site.page("continue", user_id="nobody")["items"] == []


def test_the_specification_describes_every_route(system):
    specification = system.http.get("/openapi.json").json()
    schemas = specification["components"]["schemas"]
    assert set(system.get("home")) == set(schemas["VideoList"]["required"])
    assert set(system.get("status")) >= set(schemas["Status"]["required"])
    assert list(specification["paths"]["/v1/events"]["post"]["responses"])[:2] == ["202", "401"]
    for path, operations in specification["paths"].items():
        for verb, operation in operations.items():
            status = system.http.request(verb, path, headers={"Authorization": ""}).status_code
            assert str(status) in operation["responses"]
            assert (status == 401) == path.startswith("/v1/") == ("security" in operation)
    assert system.http.get("/docs").is_success
