"""The player script, on another origin, with a <video> that really plays."""

import io
import secrets

import polars as pl
import pytest

from support.system import System, wait_for
from support.video_site import video_site

SHORT = "/clips/0.2.wav"


@pytest.fixture(scope="module")
def site():
    with video_site() as site:
        yield site


@pytest.fixture(scope="module")
def system(chromium, site, tmp_path_factory):
    # With rewatching on, only the script stands between autoplay and a loop.
    with System(tmp_path_factory.mktemp("player"), cors_origins=site.url, rewatch_after_days=0) as system:
        site.api = system.url
        yield system


class Visit:
    """One viewer's stay on the site, among videos that no other test has."""

    def __init__(self, page, site, system):
        self.page, self.site, self.system = page, site, system
        self.viewer = secrets.token_hex(4)
        site.mint = self.mint

    def mint(self, **request):
        return self.system.post("tokens", {"user_id": self.viewer, **request})

    def id(self, name):
        return f"{self.viewer}-{name}"

    def upload(self, **urls):
        videos = [
            {"video_id": self.id(name), "url": url, "channel": self.viewer} for name, url in urls.items()
        ]
        self.system.post("videos", videos)

    def upload_in_order(self, **urls):
        self.upload(**urls)
        places = enumerate(map(self.id, urls))
        self.system.post(
            "videos", [{"video_id": one, "series": self.viewer, "episode": at} for at, one in places]
        )

    def open(self, seconds=60, **options):
        self.site.seconds = seconds
        # No heartbeat unless a test asks, or a slow machine would send events that a quick one does not.
        usual = {"userId": self.viewer, "parameters": {"channel": [self.viewer]}, "heartbeatSeconds": 86400}
        self.site.options = usual | options
        self.page.goto(f"{self.site.url}/watch/{self.id('first')}")

    def until(self, condition):
        self.page.wait_for_function(condition, polling=20)

    def stored(self, **match):
        """The viewer's events as the system keeps them, once there is one."""

        def read():
            self.page.wait_for_timeout(50)  # lets Playwright run its route handlers
            events = pl.read_parquet(io.BytesIO(self.system.call("GET", "export", kind="events").content))
            return events.filter(user_id=self.viewer, **match).to_dicts()

        return wait_for(read)


@pytest.fixture
def visit(page, site, system):
    return Visit(page, site, system)


def test_seeks_and_replays_add_no_seconds(visit, page):
    visit.open(playlistId="from-home")
    visit.until("video.currentTime > 0.5")
    first = page.evaluate("video.pause(), video.currentTime")
    page.evaluate("video.currentTime = 0, video.play()")
    visit.until("!video.seeking && video.currentTime > 0.3")
    again = page.evaluate("video.pause(), video.currentTime")
    page.evaluate("video.currentTime = 40, video.play()")
    visit.until("video.currentTime > 40.5")
    position = page.evaluate("video.pause(), video.currentTime")
    page.evaluate("player.detach()")

    last = visit.stored()[-1]
    assert last["watch_seconds"] == pytest.approx(max(first, again) + position - 40, abs=0.3)
    assert last["watch_fraction"] == pytest.approx(last["watch_seconds"] / 60)
    assert last["position_seconds"] == pytest.approx(position, abs=0.2)
    assert (last["video_id"], last["playlist_id"]) == (visit.id("first"), "from-home")


def test_heartbeats_grow_and_make_one_view(visit, page, system):
    visit.upload(first=SHORT)
    visit.open(seconds=20, heartbeatSeconds=0.2)
    wait_for(lambda: len(visit.stored()) > 2)
    page.evaluate("video.playbackRate = 16")
    visit.until("seen.ended")

    amounts = [event["watch_seconds"] for event in visit.stored()]
    assert amounts == sorted(amounts) and amounts[-1] == pytest.approx(20, abs=0.05)
    system.settle()
    assert system.get("neighbors", video_id=visit.id("first"))["viewers"] == 1


def test_leaving_the_page_reports_where_the_viewer_was(visit, page, site, system):
    visit.upload(first=SHORT)
    visit.open()
    page.evaluate("video.playbackRate = 4")
    visit.until("video.currentTime > 6.5")
    page.goto(f"{site.url}/elsewhere")

    assert visit.stored()[-1]["position_seconds"] > 6.5
    system.settle()  # an event is in the log a moment before lists know of it
    [unfinished] = system.get("continue", user_id=visit.viewer)["items"]
    assert unfinished["position_seconds"] > 6.5


def test_autoplay_plays_each_video_once_and_ends(visit, page):
    visit.upload(first=SHORT, a=SHORT, b=SHORT, c=SHORT)
    visit.open(seconds=0.2)
    visit.until("seen.ended")

    assert sorted(page.evaluate("seen.next")) == list(map(visit.id, "abc"))
    for name in "abc":
        [event] = visit.stored(video_id=visit.id(name))
        assert event["playlist_id"].startswith("playlist.")
        assert event["watch_fraction"] == pytest.approx(1)
    assert page.evaluate("seen.errors") == []


def test_autoplay_follows_only_web_addresses_and_passes_over_broken_ones(visit, page):
    unplayable = {f"bare{number}": None for number in range(25)}  # more than one request's worth
    others = {"script": " JavaScript:seen.ran=1", "data": "data:audio/wav,", "odd": "http://["}
    visit.upload_in_order(first=SHORT, **unplayable, **others, missing="/missing.wav", good=SHORT)
    visit.open(seconds=0.2)
    visit.until("seen.ended")

    assert page.evaluate("seen.next") == [visit.id("missing"), visit.id("good")]
    assert {event["video_id"] for event in visit.stored()} == {visit.id("first"), visit.id("good")}


def test_autoplay_gives_up_when_nothing_loads(visit, page):
    visit.upload(first=SHORT, **{name: f"/{name}.wav" for name in "abcdef"})
    visit.open(seconds=0.2)
    visit.until("seen.ended")
    assert len(page.evaluate("seen.next")) == 3


def test_autoplay_from_page_to_page_carries_the_run_and_the_list(visit, page):
    pages = {name: f"/watch/{visit.id(name)}" for name in ("first", "a", "b")}
    visit.upload(**pages, script="javascript:seen.ran=1")
    visited = []
    page.on("framenavigated", lambda frame: visited.append(frame.url.removeprefix(visit.site.url)))
    visit.open(seconds=0.2, autoplay="page")
    visit.until("typeof seen !== 'undefined' && seen.ended")

    assert sorted(visited) == sorted(pages.values())
    assert visit.stored(video_id=visit.id("b"))[-1]["playlist_id"].startswith("playlist.")


def test_a_site_may_load_sources_itself_and_cancel_autoplay(visit, page):
    visit.upload_in_order(first=SHORT, second="/clips/0.5.wav", third=SHORT)
    visit.open()
    page.evaluate(
        """async (given) => {
          await player.detach();
          video.src = "/clips/0.2.wav";
          watchnext.attach(video, {
            ...given,
            getToken: () => fetch("/token").then((reply) => reply.json()),
            heartbeatSeconds: 0.05,
            onNext: (item) => seen.next.push(item.video_id) === 1,
            load: (item) => setTimeout(() => { video.src = item.url; video.play(); }, 300),
          });
          video.play();
        }""",
        visit.site.options | {"videoId": visit.id("first")},
    )
    visit.until("seen.next.length === 2")

    amounts = [event["watch_seconds"] for event in visit.stored(video_id=visit.id("second"))]
    assert amounts == sorted(amounts) and amounts[-1] == pytest.approx(0.5, abs=0.05)
    assert page.evaluate("video.ended && video.src.endsWith('/0.5.wav')")


def test_a_lost_reply_is_retried_with_the_same_event(visit, page, system):
    bodies = []

    def lose_first_reply(route):
        bodies.append(route.request.post_data)
        reply = route.fetch()
        route.abort() if len(bodies) == 1 else route.fulfill(response=reply)

    page.route("**/v1/events", lose_first_reply)
    visit.upload(first=SHORT)
    with page.expect_response("**/v1/events"):
        visit.open(seconds=0.2, autoplay=False)

    assert len(bodies) == 2 and bodies[0] == bodies[1]
    system.settle()
    assert system.get("neighbors", video_id=visit.id("first"))["viewers"] == 1


def test_an_outage_leaves_only_the_latest_news_to_send(visit, page):
    def news(request):
        return {(one.get("type", "watch"), one.get("watch_fraction")) for one in request.post_data_json or ()}

    latest = {("dislike", None), ("watch", 1)}
    page.route("**/v1/events", lambda route: route.abort())
    visit.open(seconds=1, autoplay=False, heartbeatSeconds=0.1)
    page.evaluate("player.like(), player.dislike()")
    # The outage lasts until the latest news has failed too, so that no older request is still on its way.
    page.wait_for_event("requestfailed", lambda request: news(request) == latest)
    page.unroute_all(behavior="wait")

    assert {(event["type"], event["watch_fraction"]) for event in visit.stored()} == latest


def test_an_expired_token_is_replaced(visit, page, site):
    expired = [visit.mint(expires_in_seconds=0.001)]
    site.mint = lambda: expired.pop() if expired else visit.mint()
    visit.open(seconds=0.2)
    visit.until("seen.ended")

    assert visit.stored()[-1]["watch_fraction"] == pytest.approx(1)
    assert page.evaluate("seen.errors") == []


def test_a_token_is_renewed_before_it_expires(visit, page, site):
    tokens = []
    site.mint = lambda: tokens.append(visit.mint()) or tokens[-1]
    page.clock.install()
    visit.open()
    page.evaluate("player.like()")
    page.clock.fast_forward("50:00")
    with page.expect_request("**/v1/events") as sent:
        page.evaluate("player.clear()")

    assert len(tokens) == 2 and sent.value.headers["authorization"] == f"Bearer {tokens[1]['token']}"


def test_a_refusal_is_reported_and_not_retried(visit, page):
    visit.open(userId="someone else")
    page.evaluate("async () => { await player.like(); await player.clear(); }")
    visit.until("video.currentTime > 0.1")  # before that there is no watch to report
    with page.expect_request("**/v1/events") as sent:
        page.evaluate("video.pause(), player.detach()")

    assert "only its own viewer's events" in page.evaluate("seen.errors[0]")
    assert {event.get("type", "watch") for event in sent.value.post_data_json} == {"watch"}


def test_the_secret_key_is_not_taken_for_a_token(visit, page, site, system):
    site.mint = lambda: {"token": system.key}
    visit.open()
    visit.until("seen.errors.length")
    assert "Never give a browser the key" in page.evaluate("seen.errors[0]")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("watchnext.attach(document.body, {})", "a <video> or <audio> element"),
        ("watchnext.attach(video, {userId: 7})", "the option videoId"),
        ("watchnext.attach(video, {userId: 7, videoId: 0})", "getToken"),
        ("player.play({video_id: 'a', url: 'javascript:1'})", "not an http"),
    ],
)
def test_misuse_names_its_cause(visit, page, call, cause):
    visit.open()
    with pytest.raises(Exception, match=cause):
        page.evaluate(call)
