"""The report, the experiment, and other behaviour that settings turn on."""

import json
from collections import Counter

import numpy as np
import pytest

from support.sites import LONG_AGO, names
from support.system import System
from watchnext.archive.history import History
from watchnext.archive.report import report
from watchnext.archive.rows import events_frame
from watchnext.events import Event
from watchnext.playlist_ids import new_playlist_id
from watchnext.settings import Settings

ARMS = ["blend", "popular"]
ORIGIN = "https://site.example"


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    settings = {"experiment": ",".join(ARMS), "cors_origins": ORIGIN, "rewatch_after_days": 30}
    settings |= {"rules_long_video_factor": 1, "train_every": "30d"}
    with System(tmp_path_factory.mktemp("report"), **settings) as running:
        yield running


def test_plays_are_counted_for_the_list_that_led_to_them(site):
    site.videos(*names("v", 5), duration_seconds=100)
    led = {"playlist_id": site.page("trending")["playlist_id"], "timestamp": 1000}
    for _ in range(2):
        site.events("me", names("v", 5), type="impression", **led)
        for seconds in (5, 50, 95):
            site.events("me", "v0", watch_seconds=seconds, **led)
    site.events("me", "v1", watch_fraction=0.4, **led)
    site.events("me", "v2", watch_seconds=3, **led)
    site.events("me", "v3", **led)
    site.events("me", "v4", playlist_id="a.b.c", timestamp=1000)
    site.events("me", "v4", watch_seconds=77, timestamp=1000)
    foreign, trending = site.system.get("report", until=1001)["lists"]
    assert (foreign["list"], foreign["plays"], foreign["play_through_rate"]) == ("other", 1, None)
    assert trending == {
        "list": "trending",
        "model": None,
        "method": "blend",
        "viewers": 1,
        "impressions": 5,
        "plays": 4,
        "watch_seconds": 138,
        "play_through_rate": 1 / 3,
        "bounce_rate": 0.25,
        "take_rate": 0.8,
        "watch_seconds_per_play": 46,
        "watch_seconds_per_viewer": 138,
        "plays_per_viewer": 4,
    }
    site.system.ok("DELETE", "users", user_id=site.prefix + "me")
    assert site.system.get("report", until=1001)["lists"] == []


def test_an_experiment_splits_viewers_stably_and_finds_a_planted_difference(site):
    site.videos("seed", "companion", "hit", duration_seconds=100)
    site.events(names("u", 10), ["seed", "companion"])
    site.events(names("crowd", 12), "hit")
    site.settle()
    firsts, plays = Counter(), []
    for number, user in enumerate(names("viewer", 80)):
        page = site.page("playlist", user_id=user, video_id="seed")
        first = page["items"][0]["video_id"]
        assert site.ids("home", user_id=user, history=["seed"])[0] == first
        firsts[first] += 1
        seconds = (60 if first == "companion" else 20) + number % 10
        plays.append((user, first, {"watch_seconds": seconds, "playlist_id": page["playlist_id"]}))
    for user, first, fields in plays:
        site.events(user, first, **fields)
    assert min(firsts["companion"], firsts["hit"]) > 25
    result = json.loads(site.system.cli("report", "--json", "--since", LONG_AGO))["experiment"]
    assert [(arm["method"], arm["viewers"]) for arm in result["arms"]] == [
        ("blend", firsts["companion"]),
        ("popular", firsts["hit"]),
    ]
    difference = result["difference"]["watch_seconds_per_play"]
    assert -44 < difference["low"] < difference["estimate"] < difference["high"] < -36
    assert "popular minus blend" in site.system.cli("report")


def test_intervals_cover_equal_arms_though_a_viewers_plays_go_together():
    draw, settings, covered = np.random.default_rng(5), Settings(experiment=ARMS), 0
    lists = [new_playlist_id("home", "m", arm, ARMS) for arm in ARMS]
    earlier = new_playlist_id("home", "m", "blend", ["blend", "mf"])
    for _ in range(60):
        events = [
            Event(str(user), str(video), 1, watch_seconds=habit, playlist_id=lists[user % 2])
            for user, habit in enumerate(draw.uniform(0, 100, 100).tolist())
            for video in range(draw.integers(1, 20))
        ]
        events.append(Event("0", "0", 1, watch_seconds=1e6, playlist_id=earlier))
        result = report(History(events_frame(events)), settings, 0, 2)["experiment"]
        difference = result["difference"]["watch_seconds_per_play"]
        covered += difference["low"] < 0 < difference["high"] < 50
    assert 52 <= covered < 60


def test_cors_admits_only_the_named_origins(system):
    def allowed(origin):
        asking = {
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization,content-type",
        }
        preflight = system.http.options(
            "/v1/events", headers={"Origin": origin, "Authorization": "", **asking}
        )
        refused = system.http.get("/v1/home", headers={"Origin": origin, "Authorization": ""})
        return [reply.headers.get("access-control-allow-origin") for reply in (preflight, refused)]

    assert allowed(ORIGIN) == [ORIGIN, ORIGIN]
    assert allowed("https://other.example") == [None, None]


def test_settings_turn_rewatching_on_and_a_rule_off(site):
    site.videos("marathon", duration_seconds=10**5)
    site.events("me", "marathon")
    site.settle()
    assert site.ids("home", user_id="me") == ["marathon"]
    assert site.ids("home", user_id="me", rewatch_after_days=10**5) == []
    assert site.items("home", explain=True)["marathon"]["explain"]["rules"] == {}
