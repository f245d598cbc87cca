"""Signing in, and the Watch, Video and Live pages, on a catalogue whose text is full of markup."""

import re
import secrets

import httpx
import pytest
from playwright.sync_api import expect

from support.console import Console
from support.system import System

ODD_ID = "a/b?c=<i>&d#Видео +%"
MARKUP = "<img src=x onerror=alert(1)> Tom & <b>Jerry</b>"
TITLES = {
    ODD_ID: MARKUP,
    "cat-2": "Cats </script><script>alert(2)</script>",
    "cat-3": 'Cats "three" ' + "long" * 60,
    "soup-1": "Crème soup",
    "soup-2": "Onion soup",
    "soup-3": "Fish soup",
}
CATS, SOUPS = list(TITLES)[:3], list(TITLES)[3:]


@pytest.fixture(scope="module")
def system(chromium, tmp_path_factory):
    with System(tmp_path_factory.mktemp("console")) as system:
        videos = [{"video_id": one, "title": title, "channel": f"<u>{one}"} for one, title in TITLES.items()]
        system.post("videos", videos)
        system.post("videos", {"video_id": ODD_ID, "tags": ["<hr>"], "thumbnail_url": "/poster.png"})
        for videos, fans in ((CATS[:2], 6), (CATS, 4), (SOUPS[:2], 20), (SOUPS, 10)):
            viewers = [f"fan-{fans}-{number}" for number in range(fans)]
            system.send([{"user_id": viewer, "video_id": video} for viewer in viewers for video in videos])
        system.settle()
        yield system


@pytest.fixture
def console(page, system):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    yield Console(page, system)
    assert all(url.startswith(f"{system.url}/") and system.key not in url for url in asked)
    assert page.locator("main :is(img[src=x], b, i, u, hr, script)").count() == 0


@pytest.fixture
def viewer(system):
    user_id = f"<b>{secrets.token_hex(4)}"
    yield user_id
    system.ok("DELETE", "users", user_id=user_id)
    system.settle()


def test_the_link_signs_in_and_the_key_leaves_the_address(console, page, system):
    assert system.key not in page.url
    page.reload()
    expect(console.titles("Catalogue")).to_have_count(len(TITLES))

    console.button("Sign out").click()
    page.reload()
    expect(page.get_by_label("Secret key")).to_be_focused()


def test_only_the_key_signs_in(page, system):
    page.goto(f"{system.url}/#/live")
    token = system.post("tokens", {"user_id": "ann"})["token"]
    for given, cause in (("wrong ключ", "not this system's key"), (token, "needs the secret key")):
        page.get_by_label("Secret key").fill(given)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(cause)
    page.get_by_label("Secret key").fill(system.key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Live")).to_be_visible()


@pytest.mark.parametrize("route", ["site", "search", "describe", "history", "counters", "events", "videos"])
def test_the_consoles_routes_need_the_key(system, route):
    method, path = "POST" if route in ("events", "videos") else "GET", f"/v1/console/{route}"
    token = system.post("tokens", {"user_id": "ann"})["token"]
    with httpx.Client(base_url=system.url, trust_env=False) as http:
        assert http.request(method, path).status_code == 401
        assert http.request(method, path, headers={"Authorization": f"Bearer {token}"}).status_code == 403


def test_the_browser_refuses_to_read_text_as_markup(console, page):
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")


@pytest.mark.parametrize(
    ("query", "found"),
    [("SOUP crem", ["soup-1"]), ("jerry", [ODD_ID]), ("soup-3", ["soup-3"]), ("oup", []), ("?!", [])],
)
def test_search_matches_ids_and_the_starts_of_words(system, query, found):
    assert system.ids("console/search", query=query) == found


def test_a_viewer_can_be_played_with_the_keyboard_alone(console, page, system, viewer):
    page.get_by_label("Viewer").fill(viewer)
    page.keyboard.press("Enter")
    expect(console.card("History")).to_contain_text("A new viewer")
    console.button("Switch").focus()
    page.keyboard.press("/")
    page.keyboard.type("jerry")
    expect(console.titles("Catalogue")).to_have_text([MARKUP])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")

    expect(console.card("Player")).to_contain_text(MARKUP)
    first = console.card("Up next").get_by_role("listitem").first
    expect(first).to_contain_text(TITLES["cat-2"])
    expect(first).to_contain_text(f"because you watched {MARKUP}")
    expect(first.locator("dt", has_text="co views")).to_be_visible()

    console.button("Finish").press("Enter")
    expect(console.card("Player").locator("strong")).to_have_text(TITLES["cat-2"])
    expect(console.button("Finish")).to_be_focused()
    expect(console.titles("History")).to_have_text([MARKUP])
    expect(console.titles("Up next")).to_have_count(len(TITLES) - 2)
    assert ODD_ID not in system.ids("playlist", user_id=viewer)


def test_likes_dislikes_and_skips_are_recorded(console, page, system, viewer):
    def marks():
        return system.get("console/history", user_id=viewer, video_id="soup-1")["marks"]

    console.go("watch", viewer=viewer, video="soup-1")
    for name, pressed, expected in (("Dislike", "true", ["disliked"]), ("Dislike", "false", [])):
        console.button(name).click()
        expect(console.button(name)).to_have_attribute("aria-pressed", pressed)
        assert marks() == expected

    console.button("Skip").click()
    expect(console.card("History")).to_contain_text("skipped")
    expect(console.card("Player").locator("strong")).not_to_have_text(TITLES["soup-1"])

    console.card("History").get_by_role("button").click()
    expect(console.card("Player").locator("strong")).to_have_text(TITLES["soup-1"])
    console.button("Like").click()
    expect(console.button("Like")).to_have_attribute("aria-pressed", "true")
    assert marks() == ["viewed", "liked"]

    console.button("New viewer").click()
    expect(console.card("History")).to_contain_text("A new viewer")


def test_two_methods_stand_side_by_side(console, page, system, viewer):
    console.go("watch", viewer=viewer, video=ODD_ID)
    page.get_by_label("Method").select_option("jaccard")
    page.get_by_label("Compare with").select_option("popular")
    page.reload()
    lists = {
        method: system.ids("playlist", video_id=ODD_ID, method=method) for method in ("jaccard", "popular")
    }
    assert lists["jaccard"] != lists["popular"]
    for method, ids in lists.items():
        shown = page.get_by_role("list", name=f"Up next by {method}").locator(".title")
        expect(shown).to_have_text([TITLES[one] for one in ids])

    page.get_by_label("Compare with").select_option("wals")
    expect(console.card("Up next")).to_contain_text("No trained model has this method yet")


def test_autoplay_ends_for_a_viewer_who_has_seen_everything(console, system, viewer):
    system.send([{"user_id": viewer, "video_id": video} for video in TITLES])
    console.go("watch", viewer=viewer)
    expect(console.card("Up next")).to_contain_text("Nothing left to play")


def test_neighbours_are_a_table_and_a_picture(console, page):
    console.go("video", video=ODD_ID)
    assert console.cells("Neighbours") == [
        ["1", TITLES["cat-2"], "1.000", "10"],
        ["2", TITLES["cat-3"], "0.400", "4"],
    ]
    dots = page.get_by_role("img", name="Map of the neighbours").locator("a")
    expect(dots).to_have_count(2)
    dots.last.click()
    expect(console.card("Catalogue entry")).to_contain_text(TITLES["cat-3"])


def test_a_video_can_be_hidden_found_again_and_brought_back(console, system):
    console.go("video", video=ODD_ID)
    console.button("Hide").click()
    expect(console.button("Bring back")).to_be_focused()
    assert ODD_ID not in system.ids("trending")
    expect(console.card("Catalogue").get_by_role("button", name="Jerry")).to_contain_text("hidden")

    console.button("Bring back").click()
    expect(console.button("Hide")).to_be_visible()
    assert ODD_ID in system.ids("trending")
    assert system.get("videos", video_id=ODD_ID)["title"] == MARKUP


def test_a_mistyped_id_does_not_become_a_video(console, system, viewer):
    console.go("video", video="<i>typo")
    expect(console.card("Neighbours")).to_contain_text("No neighbours yet")
    expect(console.button("Hide")).to_have_count(0)
    console.go("watch", viewer=viewer, video="<i>typo")
    console.button("Finish").click()
    expect(console.titles("History")).to_have_text(["<i>typo"])
    system.settle()
    assert "<i>typo" not in system.ids("trending")


def test_live_charts_follow_the_system(console, page, system, viewer):
    console.go("live")
    expect(console.card("Events a second").locator(".reading")).to_have_text("0")
    system.send([{"user_id": viewer, "video_id": "soup-1"}] * 1000)
    top_of_scale = console.card("Events a second").locator(".up span").first
    expect(top_of_scale).not_to_have_text("1")
    for name, reading in (("Lag", "0"), ("Freshness", ".+s"), ("Latency", ".+ ms"), ("Memory", ".+ MB")):
        expect(console.card(name).locator(".reading")).to_have_text(re.compile(f"^{reading}$"))
    expect(page.get_by_role("img", name="over the last minute")).to_have_count(6)
    expect(page.get_by_text("Healthy")).to_be_visible()


def test_an_outage_is_shown_and_a_retry_recovers(console, page):
    console.settle()
    page.route("**/v1/playlist*", lambda route: route.abort())
    console.button("New viewer").click()
    expect(console.card("Up next").get_by_role("alert")).to_contain_text("not answering")
    page.unroute_all()
    console.button("Try again").click()
    expect(console.titles("Up next")).to_have_count(len(TITLES))


def test_every_page_fits_a_phone(console):
    playing = {"viewer": "fan-6-0", "video": "cat-3", "versus": "popular"}
    for name, parameters in (("watch", playing), ("video", {"video": "cat-2"}), ("live", {}), ("models", {})):
        console.go(name, **parameters)
        assert not console.overflows_a_phone(), name


def test_it_follows_the_systems_light_or_dark(console, page):
    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])

    assert brightness("dark") < 50 < 200 < brightness("light")
