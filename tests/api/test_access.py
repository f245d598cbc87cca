"""The key, browser tokens, CORS, and merging on sign-in."""

import time

import pytest

from support.sites import names
from support.system import Api, wait_for

PREFLIGHT = {"Origin": "https://site.example", "Access-Control-Request-Method": "POST"}


@pytest.fixture
def browser(site):
    token = site.system.post("tokens", {"user_id": site.prefix + "me", "audiences": ["plus"]})["token"]
    api = Api(site.system.url, token)
    with api.http:
        yield api


def test_only_the_key_opens_v1(system):
    for header in (b"", b"Bearer", b"Bearer wrong", b"Bearer \xff.", b"Basic " + system.key.encode()):
        reply = system.http.get("/v1/trending", headers={"Authorization": header})
        assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")


def test_a_token_sends_and_reads_for_its_viewer_alone(site, browser):
    me, seen, unseen = (site.prefix + name for name in ("me", "seen", "unseen"))
    site.videos("seen", "unseen")
    browser.post("events", {"user_id": me, "video_id": seen})
    assert browser.ids("home", category=site.prefix) == [unseen]
    mixed = [{"user_id": me, "video_id": unseen}, {"user_id": "other", "video_id": unseen}]
    assert browser.call("POST", "events", mixed).status_code == 403
    assert browser.call("POST", "events", mixed[:1] * 201).status_code == 413
    assert browser.ids("home", user_id=me, category=site.prefix) == [unseen]
    for route in ("playlist", "home", "continue"):
        assert browser.call("GET", route, user_id="other").status_code == 403
    assert browser.call("GET", "home", explain=True).status_code == 403


def test_a_token_opens_no_other_route(system, browser):
    its_own = {f"/v1/{name}" for name in ("events", "playlist", "home", "related", "trending", "continue")}
    for path, operations in system.http.get("/openapi.json").json()["paths"].items():
        for verb in operations if path.startswith("/v1/") and path not in its_own else ():
            assert browser.http.request(verb, path).status_code == 403, path


def test_a_token_fixes_the_audiences(site, browser):
    site.videos("plus", audiences=["plus"])
    site.videos("gold", audiences=["gold"])
    assert browser.ids("home", category=site.prefix) == [site.prefix + "plus"]
    assert browser.call("GET", "home", audience="gold").status_code == 403


def test_a_token_cannot_add_a_video(site, browser):
    system, spam = site.system, site.prefix + "spam"
    site.videos("seed")
    for video in (site.prefix + "seed", spam):
        browser.post("events", {"user_id": site.prefix + "me", "video_id": video, "from_browser": False})
    system.post("users/merge", {"from_user_id": site.prefix + "me", "user_id": site.prefix + "account"})
    system.settle()
    assert spam not in system.ids("related", video_id=site.prefix + "seed")
    site.events("trusted", "spam")
    system.settle()
    assert spam in system.ids("related", video_id=site.prefix + "seed")


def test_a_token_expires_and_cannot_be_altered(system):
    def status(token):
        return system.http.get("/v1/home", headers={"Authorization": f"Bearer {token}"}).status_code

    mine, theirs = (system.post("tokens", {"user_id": user})["token"] for user in ("mine", "theirs"))
    assert status(mine) == 200
    assert status(f"{theirs.rpartition('.')[0]}.{mine.rpartition('.')[2]}") == 401
    brief, minted = system.post("tokens", {"user_id": "u", "expires_in_seconds": 0.05})["token"], time.time()
    wait_for(lambda: time.time() > minted + 0.06)
    assert status(brief) == 401


def test_cors_is_off_until_origins_are_named(system):
    for reply in (
        system.http.options("/v1/events", headers=PREFLIGHT),
        system.http.get("/v1/home", headers=PREFLIGHT),
    ):
        assert "access-control-allow-origin" not in reply.headers


def test_signing_in_merges_the_logged_out_history(site):
    site.videos("before", "seen", "half", "hated", "bounced", *names("v", 2), duration_seconds=100)
    site.events("account", "before")
    site.events("guest", "seen")
    site.events("guest", "half", watch_seconds=20, position_seconds=40)
    site.events("guest", "bounced", watch_seconds=1)
    site.settle()
    site.events("guest", "hated", type="dislike")
    for _ in range(2):
        site.system.post(
            "users/merge", {"from_user_id": site.prefix + "guest", "user_id": site.prefix + "account"}
        )
        assert sorted(site.ids("home", user_id="account")) == ["bounced", "v0", "v1"]
        site.settle()
    assert site.items("continue", user_id="account")["half"]["position_seconds"] == 40
    assert site.neighbors("seen") == (1, {"before": 1, "half": 1})
    assert len(site.ids("home", user_id="guest")) == 7
