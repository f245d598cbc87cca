"""Autoplay, series, restrictions and re-ranking: first with no model, then with one trained on these sites."""

import random
import time
from collections import Counter
from itertools import chain, groupby

import pytest

from support.sites import LONG_AGO, Site, days_ago, names
from support.system import System, wait_for
from watchnext.funnel.request import METHOD_NAMES

LISTS = ("playlist", "home", "related", "trending")


@pytest.fixture(scope="module")
def own_system(tmp_path_factory):
    with System(tmp_path_factory.mktemp("rules"), train_every="30d") as running:
        yield running


@pytest.fixture(scope="module", params=["untrained", "trained"])
def system(own_system, request):
    if request.param == "trained":
        draw, events = random.Random(1), []
        for viewer in range(400):  # tastes for a ranker to learn
            topic = viewer % 10
            for step, video in enumerate(draw.sample(range(25), 12)):
                at = LONG_AGO + 100_000 + viewer * 600 + step * 200
                events.append({"user_id": f"u{viewer}", "video_id": f"t{topic}-{video}", "timestamp": at})
        own_system.send(events)
        own_system.settle()
        said = own_system.cli("train")
        assert own_system.get("status")["model"], said
    return own_system


@pytest.fixture
def site(system, request):
    """The same in both rounds, so that the model knows it."""
    return Site(system, request.node.originalname)


@pytest.fixture
def changing(system, request):
    """New in each round, for a test that changes its site."""
    return Site(system, request.node.name)


def everywhere(site, seed, **parameters):
    """Every list and method, in full."""
    for route in LISTS:
        for method in (None, *METHOD_NAMES) if route == "playlist" else (None, "jaccard"):
            yield site.ids(route, video_id=seed, method=method, count=100, **parameters)


def tangle(site):
    """Cliques that point at each other, two series, and videos that nobody has watched."""
    plain = names("v", 14)
    site.videos(*plain, duration_seconds=600)
    episodes = site.series("a", (1, 1), (1, 2), (1, 3), (2, 1)) + site.series("b", (1, 1), (1, 2))
    site.events(names("p", 6), plain[:2])
    site.events(names("q", 4), [*plain[1:6], episodes[2]])
    site.settle()
    return sorted(plain + episodes)


@pytest.mark.parametrize("start", ["v0", "a-1-3"])
@pytest.mark.parametrize("method", [None, "jaccard", "mf"])
def test_anonymous_autoplay_visits_each_video_once_and_ends(site, start, method):
    everything, played = tangle(site), [start]
    while following := site.ids("playlist", video_id=played[-1], history=played[:-1], method=method, count=3):
        assert following[0] not in played
        played.append(following[0])
    assert sorted(played) == everything


@pytest.mark.parametrize("amount", [{}, {"watch_seconds": 600}, {"watch_fraction": 1}])
def test_a_viewers_autoplay_visits_each_video_once_and_ends(changing, amount):
    everything, played, following = tangle(changing), [], ["a-1-2"]
    while following:
        assert following[0] not in played
        played.append(following[0])
        changing.events("me", played[-1], **amount)
        following = changing.ids("playlist", user_id="me")
    assert sorted(played) == everything


def test_episodes_follow_in_order_whatever_the_co_views_say(site):
    episodes = site.series("s", (1, 8), (1, 9), (1, 10), (1, 11), (2, 1), duration_seconds=1000)
    site.videos("lure", *names("v", 5))
    site.events(names("u", 30), [episodes[0], "lure", episodes[3]])
    site.events("half", episodes[1], watch_seconds=500)
    site.events("half", episodes[2], watch_seconds=950)
    site.events("half", episodes[0], watch_seconds=1000)
    site.events("put off", episodes[0], watch_seconds=1000)
    site.events("put off", episodes[0], type="dislike")
    site.settle()
    items = site.items("playlist", video_id=episodes[0])
    assert list(items)[:5] == [*episodes[1:], "lure"]
    assert {items[one]["reason"] for one in episodes[1:]} == {"next episode"}
    assert site.ids("playlist", user_id="half")[:3] == [episodes[1], *episodes[3:]]
    assert list(chain(*site.pages("playlist", video_id=episodes[0], count=2)))[:4] == episodes[1:]
    assert site.items("playlist", user_id="put off")[episodes[1]]["reason"] != "next episode"


def test_other_lists_enter_a_series_at_its_start_or_where_the_viewer_is(site):
    episodes = site.series("s", *((1, number) for number in range(1, 6)))
    site.videos(*names("v", 12))
    site.events(names("u", 20), ["v0", episodes[3], episodes[4]])
    site.events("begun", episodes[:2])
    site.settle()
    for route in LISTS[1:]:
        for method in (None, "popular", "jaccard", "wals"):
            for user, entry in (("new", 0), ("begun", 2)):
                listed = site.ids(route, user_id=user, video_id="v0", method=method, count=100)
                assert [one for one in listed if one in episodes] == [episodes[entry]]
    assert [one for one in site.ids("playlist", video_id="v0", count=100) if one in episodes] == episodes


def test_restrictions_hold_in_every_list_and_method(site):
    site.videos("seed", "open")
    site.videos("hidden", hidden=True)
    site.videos("expired", available_until=days_ago(1))
    site.videos("coming", published_at=days_ago(-1))
    site.videos("adult", min_age=18)
    site.videos("premium", audiences=["plus", "gold"])
    site.videos("both", min_age=18, audiences=["plus"])
    site.events(names("u", 8), ["seed", "hidden", "expired", "coming", "adult", "premium", "both"], rating=5)
    site.user("17", age=17)
    site.user("18", age=18)
    site.settle()
    for parameters, more in [
        ({}, []),
        ({"user_id": "17", "audience": "free"}, []),
        ({"user_id": "18"}, ["adult"]),
        ({"audience": ["free", "gold"]}, ["premium"]),
        ({"user_id": "18", "audience": "plus"}, ["adult", "premium", "both"]),
    ]:
        for listed in everywhere(site, "seed", **parameters):
            assert sorted(listed) == sorted(["open", *more])


def test_dates_take_effect_by_the_wall_clock(changing):
    turn = time.time() + 1
    changing.videos("leaving", available_until=turn)
    changing.videos("coming", published_at=turn)
    before = changing.ids("home")
    assert before == ["leaving"] or time.time() > turn
    wait_for(lambda: time.time() > turn + 0.01)
    assert changing.ids("home") == ["coming"]


def test_every_source_and_fallback_obeys_every_filter(site):
    cooking = site.prefix + "cooking"
    match = {"categories": [cooking], "channel": "c", "language": "fr", "duration_seconds": 300}
    site.videos("seed", "quiet", "busy", title="Bread", **match)
    for field, other in (("categories", []), ("channel", "d"), ("language", "en"), ("duration_seconds", 301)):
        site.videos(f"other {field}", title="Bread", **match | {field: other})
        site.videos(f"no {field}", title="Bread", **{name: match[name] for name in match if name != field})
        site.events(names("u", 5), ["seed", f"other {field}", f"no {field}", "busy"], rating=4)
    site.videos("excluded", **match)
    site.settle()
    filters = {"category": ["none", cooking], "channel": "c", "language": "fr", "max_duration_seconds": 300}
    for query in (None, "bread"):
        for listed in everywhere(site, "seed", exclude="excluded", query=query, **filters):
            assert sorted(listed) == ["busy", "quiet"]


def test_viewed_videos_return_only_when_asked_and_disliked_ones_never(site):
    site.videos("old", "recent", "hated", "unseen")
    site.events("me", ["old", "hated"])
    site.events("me", "hated", type="dislike")
    site.events("me", "recent", timestamp=days_ago(2))
    site.settle()
    assert site.ids("home", user_id="me") == ["unseen"]
    assert set(site.ids("home", user_id="me", rewatch_after_days=3)) == {"unseen", "old"}
    assert set(site.ids("home", user_id="me", rewatch_after_days=1)) == {"unseen", "old", "recent"}


def rivals(site, favoured, other, favoured_amount=None, **favoured_fields):
    """`favoured` follows `seed` a little more often than `other` does."""
    site.videos("seed", other, *names("v", 3), duration_seconds=600)
    site.videos(favoured, **{"duration_seconds": 600} | favoured_fields)
    for viewer in range(44):
        video = other if viewer % 11 % 2 else favoured
        amount = favoured_amount if video == favoured and favoured_amount else {"watch_fraction": 0.9}
        site.events(f"u{viewer}", "seed", watch_fraction=0.9)
        site.events(f"u{viewer}", video, **amount)


def assert_demoted(site, video, below, rule, **parameters):
    site.settle()
    for route in ("playlist", "related"):
        items = site.items(route, video_id="seed", explain=True, **parameters)
        assert list(items).index(below) < list(items).index(video), items
        assert items[video]["explain"]["rules"][rule] < 0.5


def test_often_bounced_videos_are_demoted(site):
    rivals(site, "bait", "honest")
    site.events(names("lured", 80), "bait", watch_seconds=2)
    assert_demoted(site, "bait", "honest", "clickbait")


def test_videos_left_soon_after_they_count_as_viewed_are_demoted(site):
    rivals(site, "bait", "honest", {"watch_seconds": 15, "watch_fraction": 0.025})
    assert_demoted(site, "bait", "honest", "clickbait")


def test_very_long_videos_are_demoted(site):
    rivals(site, "marathon", "short", duration_seconds=6 * 3600)
    assert_demoted(site, "marathon", "short", "long_video")


def test_videos_that_a_viewer_keeps_ignoring_sink_for_them(site):
    rivals(site, "pushed", "other")
    for shown_in in names("list", 8):
        site.events("me", "pushed", type="impression", playlist_id=shown_in)
    assert_demoted(site, "pushed", "other", "ignored", user_id="me")


def test_videos_that_everyone_ignores_sink(site):
    rivals(site, "pushed", "other")
    site.events(names("bored", 1000), "pushed", type="impression", playlist_id="list")
    assert_demoted(site, "pushed", "other", "ignored")


def test_a_dislike_removes_the_video_and_weakens_its_like(site):
    rivals(site, "alike", "other", title="Gory zombie horror")
    site.videos("hated", title="Gory zombie horror")
    site.events(names("fan", 10), ["hated", "alike"])
    site.events("me", "hated", type="dislike")
    assert_demoted(site, "alike", "other", "disliked", user_id="me")
    assert not any("hated" in listed for listed in everywhere(site, "seed", user_id="me"))


def test_no_channel_takes_over_a_list(site):
    big = names("big", 15)
    site.videos("seed", *big, channel="big")
    site.events(names("u", 20), ["seed", *big])
    for number in range(6):
        site.videos(f"small{number}", channel=f"small{number}")
        site.events(names(f"w{number}", 2), f"small{number}")
    site.settle()
    channels = [item["channel"] for item in site.items("playlist", video_id="seed").values()]
    assert channels[0] == "big" and channels.count("big") <= 5
    assert max(len(list(run)) for _, run in groupby(channels)) <= 3
    assert len(site.ids("playlist", video_id="seed", channel="big")) == 10


def test_rules_also_order_videos_that_nobody_has_watched(site):
    site.videos(*names("a", 8), channel="a")
    site.videos(*names("b", 8), channel="b")
    site.videos("marathon", duration_seconds=10**6)
    site.settle()
    listed = site.ids("home")
    assert 4 <= sum(one.startswith("a") for one in listed) <= 6 and "marathon" not in listed


def test_fresh_uploads_get_a_fair_small_share(changing):
    old, new = names("old", 30), names("new", 5)
    changing.videos(*old, published_at=days_ago(400))
    changing.videos(*new, "flop", published_at=days_ago(0.01))
    changing.events(names("u", 10), old)
    changing.events(names("lured", 12), "flop", watch_seconds=1)
    changing.settle()
    lists = [changing.items("home", user_id=user) for user in names("visitor", 60)]
    shown = Counter(one for listed in lists for one in listed if one not in old)
    assert set(shown) == set(new) and shown.total() == 60 and max(shown.values()) < 30
    assert {listed[one]["reason"] for listed in lists for one in listed if one in new} == {"new upload"}
    assert changing.items("home", user_id="visitor0") == lists[0]


def test_a_one_viewer_coincidence_does_not_top_a_list(site):
    site.videos("seed", "companion", "fluke")
    site.events(names("u", 6), ["seed", "companion"])
    site.events(names("w", 60), "companion")
    site.events("one", ["seed", "fluke"])
    site.settle()
    assert site.system.ids("neighbors", video_id=site.prefix + "seed")[0].endswith("fluke")
    for route in ("playlist", "related"):
        assert site.ids(route, video_id="seed")[0] == "companion"


def test_a_blockbuster_is_not_everyones_neighbour(site):
    site.videos("hit", *names("a", 8), *names("b", 8))
    for niche in range(8):
        site.events(names(f"u{niche}-", 12), [f"a{niche}", "hit", f"b{niche}"])
        site.events(names(f"w{niche}-", 3), [f"a{niche}", "hit"])
    site.events(names("crowd", 300), "hit")
    site.settle()
    assert [site.ids("related", video_id=f"a{niche}")[0] for niche in range(8)] == names("b", 8)


def test_pages_never_overlap_while_events_arrive(changing):
    videos, draw, seen = names("v", 230), random.Random(3), []
    changing.videos(*videos)
    for number, page in enumerate(changing.pages("home", user_id="me", count=23)):
        seen += page
        changing.events(names(f"u{number}-", 2 + number), draw.sample(videos, 8))
        changing.settle()
        assert len(page) == 23
    assert sorted(seen) == sorted(videos)


@pytest.mark.parametrize("route", LISTS)
def test_a_takedown_applies_to_cursors_already_issued(changing, route):
    videos = names("v", 9)
    changing.videos("seed", *videos)
    changing.events(names("u", 3), ["seed", *videos])
    changing.settle()
    pages = changing.pages(route, video_id="seed", count=3)
    hidden, deleted, *left = sorted(set(videos) - set(next(pages)))
    changing.videos(hidden, hidden=True)
    changing.system.ok("DELETE", "videos", video_id=changing.prefix + deleted)
    assert sorted(chain(*pages)) == left


def test_items_say_why_and_explain_themselves(site):
    site.videos("seed", title="Sourdough")
    site.videos("companion", "cold")
    site.events(names("u", 10), ["seed", "companion"])
    site.events("me", "seed")
    site.settle()
    items = site.items("playlist", user_id="me", explain=True)
    assert items["companion"]["reason"] == "because you watched Sourdough"
    assert items["companion"]["explain"]["sources"]["co_views"] > 0
    assert all(item["reason"] and set(item["explain"]) == {"sources", "rules"} for item in items.values())
    assert site.items("trending")["companion"]["reason"] == "trending"
    assert "explain" not in site.items("playlist", user_id="me")["companion"]


def test_a_reason_does_not_name_a_video_that_the_viewer_may_not_see(site):
    site.videos("premiere", title="Secret", published_at=days_ago(-9))
    site.videos("companion")
    site.events(names("u", 5), ["premiere", "companion"])
    site.settle()
    assert "Secret" not in site.items("playlist", video_id="premiere")["companion"]["reason"]


def test_a_query_leads_to_its_matches(site):
    site.videos(*names("cat", 20), title="Funny cats")
    site.videos(*names("bread", 7), title="Sourdough bread", channel="baker")
    site.events(names("u", 10), names("cat", 20))
    site.events("me", "cat0")
    site.settle()
    assert sorted(site.ids("home", user_id="me", query="sourdough")[:7]) == names("bread", 7)


def test_searches_interests_and_follows_steer_a_new_viewer(site):
    site.videos(*names("cat", 20), title="Funny cats")
    site.videos("volcano", title="Volcano eruption")
    site.videos("chess", title="Openings", tags=["chess"])
    site.videos("liked")
    site.events(names("u", 10), names("cat", 20))
    site.events("searcher", [None], type="search", query="volcano", timestamp=None)
    site.user("player", interests=["Chess"])
    site.user("follower", follows=["friend"])
    site.events("friend", "liked", type="like")
    site.settle()
    for user, video, reason in [
        ("searcher", "volcano", "matches your recent search"),
        ("player", "chess", "matches your interests"),
        ("follower", "liked", "liked by someone you follow"),
    ]:
        assert video in site.ids("home", user_id=user, count=3)
        assert site.items("home", user_id=user)[video]["reason"] == reason
    assert site.ids("home", user_id="stranger")[0].startswith("cat")


def test_liked_videos_weigh_more(site):
    site.videos("a", "b", "after a", "after b")
    site.events(names("u", 10), ["a", "after a"])
    site.events(names("w", 10), ["b", "after b"])
    site.events("fan", "a", type="like")
    site.events(["fan", "plain"], ["a", "b"])
    site.settle()
    scores = {user: site.items("home", user_id=user) for user in ("fan", "plain")}
    lead = {user: items["after a"]["score"] / items["after b"]["score"] for user, items in scores.items()}
    assert lead["fan"] > lead["plain"]
    assert site.ids("home", user_id="fan", method="jaccard")[0] == "after a"


def test_a_new_video_is_related_by_its_description(changing):
    changing.videos(*names("cat", 15), title="Funny cats", tags=["pets"])
    changing.videos("rye", title="Baking rye bread", tags=["baking"])
    changing.events(names("u", 10), names("cat", 15))
    changing.settle()
    changing.videos("new", title="Baking wheat bread", tags=["baking"])
    assert changing.ids("related", video_id="new")[0] == "rye"
    assert changing.ids("related", video_id="rye")[0] == "new"
    assert "rye" in changing.ids("playlist", video_id="new", count=3)
