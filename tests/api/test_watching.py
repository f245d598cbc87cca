"""What events and catalogue changes mean, and that they count from their acknowledgement."""

from support.sites import LONG_AGO, names


def test_heartbeats_make_one_view_and_a_bounce_none(site):
    site.events("me", "seed")
    for seconds in (3, 15, 30, 30, 5):
        site.events("me", "beats", watch_seconds=seconds)
    site.events("me", "ten seconds", watch_seconds=10)
    site.events("me", "a tenth", watch_seconds=2, watch_fraction=0.1)
    site.events("me", "liked", type="like")
    site.events("me", "rated", type="rate", rating=1)
    site.events("me", "bounced", watch_seconds=9.9, watch_fraction=0.09)
    site.events("me", "shown", type="impression")
    site.events("me", "hated", type="dislike")
    site.settle()
    assert site.neighbors("seed") == (
        1,
        dict.fromkeys(["beats", "ten seconds", "a tenth", "liked", "rated"], 1),
    )
    assert site.neighbors("bounced") == (0, {})


def test_a_bounced_video_comes_last_until_a_view_cancels_the_bounce(site):
    site.videos("hit", *names("v", 3))
    site.events(names("u", 5), "hit")
    site.events("me", "hit", watch_seconds=1)
    site.settle()
    assert site.ids("home", user_id="me")[3:] == ["hit"]
    site.events("me", "hit", watch_seconds=60)
    assert "hit" not in site.ids("home", user_id="me")


def test_clear_undoes_a_dislike(site):
    site.videos("v")
    site.events("me", "v", type="dislike")
    assert site.ids("home", user_id="me") == []
    site.events("me", "v", type="clear")
    site.events("me", "v", type="dislike", timestamp=LONG_AGO)  # sent again, late
    assert site.ids("home", user_id="me") == ["v"]


def test_continue_gives_unfinished_views_with_their_position(site):
    site.videos(
        "beats", "fraction", "sought", "done", "skipped", "bounced", "plain", "hated", duration_seconds=1000
    )
    site.videos("gone", duration_seconds=1000, hidden=True)
    for seconds in (100, 200, 300):
        site.events("me", "beats", watch_seconds=seconds)
    site.events("me", "fraction", watch_fraction=0.5)
    site.events("me", "sought", watch_seconds=600, position_seconds=600)
    site.events("me", "sought", watch_seconds=610, position_seconds=50.5)
    site.events("me", "sought", watch_seconds=20, position_seconds=20, timestamp=LONG_AGO)
    site.events("me", "done", watch_seconds=900)
    site.events("me", "skipped", watch_seconds=30, position_seconds=990)
    site.events("me", "bounced", watch_seconds=2)
    site.events("me", "plain")
    site.events("me", ["hated", "gone"], watch_seconds=400)
    site.events("me", "hated", type="dislike")
    positions = [
        (one, item["position_seconds"]) for one, item in site.items("continue", user_id="me").items()
    ]
    assert positions == [("sought", 50.5), ("fraction", 500), ("beats", 300)]
    assert list(site.pages("continue", user_id="me", count=2)) == [["sought", "fraction"], ["beats"]]
    site.events("me", "beats", watch_fraction=0.95)
    assert site.ids("continue", user_id="me", exclude="sought") == ["fraction"]


def test_changes_count_from_their_reply_while_the_processor_is_frozen(site):
    system, videos = site.system, ["viewed", "liked", "hated", "hidden", "deleted", "left"]
    site.videos(*videos)
    site.events(names("u", 3), videos)
    site.events("erased", "left")
    site.settle()
    processor = system.child("processor")
    processor.suspend()
    try:
        site.events("me", "viewed")
        site.events("me", "liked", type="like")
        site.events("me", "hated", type="dislike")
        site.videos("hidden", hidden=True)
        system.ok("DELETE", "videos", video_id=site.prefix + "deleted")
        site.videos("new", "new and viewed")
        site.events("me", "new and viewed")
        system.ok("DELETE", "users", user_id=site.prefix + "erased")
        assert system.get("status")["lag"] > 0
        for route in ("playlist", "home", "related", "trending"):
            assert sorted(site.ids(route, user_id="me", video_id="unknown")) == ["left", "new"]
        assert "left" in site.ids("home", user_id="erased")
    finally:
        processor.resume()
    site.settle()
    assert sorted(site.ids("home", user_id="me")) == ["left", "new"]


def test_a_post_keeps_the_fields_it_leaves_out_and_only_a_post_brings_a_video_back(site):
    site.videos("v", title="Old", channel="c", language="fr", published_at=86400)
    site.videos("v", title="New", language=None)
    item = site.items("home")["v"]
    assert (item["title"], item["channel"], item["published_at"]) == ("New", "c", "1970-01-02T00:00:00Z")
    assert "language" not in item
    site.system.ok("DELETE", "videos", video_id=site.prefix + "v")
    site.events(names("u", 3), ["seed", "v"])
    site.settle()
    assert site.prefix + "v" not in site.system.ids("related", video_id=site.prefix + "seed")
    site.videos("v")
    assert "title" not in site.items("home")["v"]


def test_after_an_erasure_only_later_events_count(site):
    site.videos("a", "b", "c")
    site.events("me", ["a", "b"])
    site.system.ok("DELETE", "users", user_id=site.prefix + "me")
    site.events("me", "c", timestamp=None)
    site.events("me", "a")
    site.settle()
    assert sorted(site.ids("home", user_id="me")) == ["a", "b"]
    assert site.neighbors("a") == (0, {})
