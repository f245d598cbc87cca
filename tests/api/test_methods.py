"""Each live method recovers a planted pattern. The site's clock matters here, so the system is its own."""

import pytest

from support.sites import LONG_AGO, names
from support.system import System

DAY = 86400


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    with System(tmp_path_factory.mktemp("methods"), train_every="30d") as running:
        yield running


def test_trending_runs_on_event_time_and_one_wrong_clock_cannot_move_it(site):
    site.videos("classic", "rising", "odd")
    site.events(names("u", 60), "classic", timestamp=LONG_AGO - 60 * DAY)
    site.events(names("w", 12), "rising", timestamp=LONG_AGO)
    site.settle()
    before = site.items("trending")
    assert list(before) == ["rising", "classic", "odd"]
    assert site.ids("home", method="trending") == list(before)
    assert site.ids("home", method="popular") == ["classic", "rising", "odd"]
    site.events("wrong clock", "odd", timestamp=None)
    site.settle()
    assert site.ids("trending")[0] == "rising"
    assert site.items("trending")["rising"]["score"] == pytest.approx(before["rising"]["score"], rel=0.05)


def test_top_rated_shrinks_small_samples(site):
    site.videos("loved", "fluke", "dull", "unrated")
    site.events(names("u", 30), "loved", rating=4.6)
    site.events("one", "fluke", type="rate", rating=5)
    site.events(names("u", 50), "dull", rating=2.5)
    site.events(names("u", 80), "unrated")
    site.settle()
    assert site.ids("home", method="top_rated") == ["loved", "fluke", "dull", "unrated"]


def test_jaccard_finds_shared_viewers_and_watched_next_their_order(site):
    site.videos("before", "seed", "after", "hit")
    site.events(names("u", 12), ["before", "seed", "after"])
    site.events(names("w", 8), ["before", "seed"])
    site.events(names("crowd", 100), "hit")
    site.settle()
    assert site.ids("playlist", video_id="seed", method="jaccard") == ["before", "after", "hit"]
    assert site.ids("playlist", video_id="seed", method="watched_next")[0] == "after"
    assert site.ids("playlist", history=["seed"], method="watched_next")[0] == "after"


def test_content_follows_views_queries_searches_and_interests(site):
    topics = {"bread": "Baking sourdough bread", "chess": "Chess openings", "lava": "Volcano eruption"}
    for topic, title in topics.items():
        site.videos(*names(topic, 4), title=title)
    site.events(names("u", 9), names("lava", 4))
    site.events("baker", "bread3")
    site.events("searcher", [None], type="search", query="chess", timestamp=None)
    site.user("keen", interests=["sourdough"])
    site.settle()
    for parameters, topic in [
        ({"user_id": "baker"}, "bread"),
        ({"video_id": "chess3"}, "chess"),
        ({"user_id": "baker", "query": "OPENINGS"}, "chess"),
        ({"user_id": "searcher"}, "chess"),
        ({"user_id": "keen"}, "bread"),
    ]:
        listed = site.ids("playlist", method="content", count=3, **parameters)
        assert [one[:-1] for one in listed] == [topic] * 3, parameters


def test_a_trained_method_without_a_model_falls_back(site):
    site.videos("hit", "quiet")
    site.events(names("u", 4), "hit")
    site.settle()
    assert site.ids("home", user_id="me", method="candidate_net") == ["hit", "quiet"]


def test_a_crawler_changes_little_for_others(site):
    cliques, tail = [names(f"c{clique}-", 11) for clique in range(3)], names("tail", 15_000)
    site.videos(*tail, *cliques[0], *cliques[1], *cliques[2])
    for number, clique in enumerate(cliques):
        site.events(names(f"u{number}-", 5), clique)

    def lists():
        site.settle()
        routes = ("playlist", "related")
        return [set(site.ids(route, video_id=clique[0])) for route in routes for clique in cliques]

    before = lists()
    for place, clique in enumerate(cliques):
        tail.insert(place * 300, clique[0])
    site.events("crawler", tail)
    assert lists() == before == [set(clique[1:]) for clique in cliques] * 2
    assert not any(one.startswith("tail") for one in site.ids("trending"))
    assert len(site.ids("home", user_id="crawler")) == 10
