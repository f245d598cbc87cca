"""The Models page, with one real training and an experiment."""

import msgspec
import pytest
from playwright.sync_api import expect

from support.console import Console
from support.system import System, wait_for
from watchnext.client import Client
from watchnext.fields import now_ms
from watchnext.models.shelved import ShelvedModels
from watchnext.playlist_ids import experiment_arm
from watchnext.settings import Settings
from watchnext.shelf import open_shelf
from watchnext.simulator import Site

ARMS = ["blend", "popular"]
OLDER = "20200101-000000-0000"


@pytest.fixture(scope="module")
def system(chromium, tmp_path_factory):
    site = Site(videos=200, viewers=250, now_ms=now_ms())
    with System(tmp_path_factory.mktemp("models"), experiment=",".join(ARMS)) as system:
        with Client(system.url, system.key) as client:
            client.put_videos(site.videos().iter_rows(named=True))
            client.send_events(site.history(4500).iter_rows(named=True))
        system.settle()
        yield system


def test_train_inspect_and_roll_back(page, system):
    console = Console(page, system)
    console.go("models")
    expect(console.card("Versions")).to_contain_text("No model yet")
    console.button("Train now").click()
    expect(console.button("Train now")).to_be_disabled()
    expect(console.button("Train now")).to_be_enabled(timeout=600_000)
    expect(console.card("Training")).to_contain_text("published")

    [model] = system.get("models")["models"]
    report, gate = model["report"], console.card("The gate")
    expect(gate).to_contain_text(report["verdict"])
    expect(gate.locator(".number")).to_contain_text([f"{score:.3f}" for score in report["ndcg"].values()])
    alone = console.card("Each method against the baseline").locator(".number")
    expect(alone).to_contain_text([f"{score:.3f}" for score in report["methods"].values()])
    expect(alone).to_have_count(14)
    expect(console.card("What each method adds").locator("dt")).to_have_count(len(report["worth"]))
    expect(console.card("Training curves").locator("h3")).to_have_text(list(report["curves"]))
    expect(page.get_by_role("img", name="Loss of candidate_net")).to_be_visible()
    assert not console.overflows_a_phone()

    shelved = ShelvedModels(open_shelf(Settings(data=system.data), "models"))
    card = shelved.card(model["version"])
    shelved.save(msgspec.structs.replace(card, version=OLDER), shelved.parts(card))
    page.reload()
    page.once("dialog", lambda question: question.dismiss())
    console.button("Roll back").click()
    assert system.get("models")["current"] == model["version"]
    page.once("dialog", lambda question: question.accept())
    console.button("Roll back").click()
    expect(page.get_by_role("row", name=OLDER)).to_contain_text("serving")
    wait_for(lambda: system.get("status")["model"] == OLDER)


def test_play_through_and_the_experiment(page, system):
    console = Console(page, system)
    console.go("models")
    expect(console.card("Do the lists help?")).to_contain_text("No plays from a list yet")

    arms = {viewer: experiment_arm(viewer, ARMS) for viewer in map("trial-{}".format, range(30))}
    for viewer, arm in arms.items():
        playlist = system.get("playlist", user_id=viewer)
        led_to = {"video_id": playlist["items"][0]["video_id"], "playlist_id": playlist["playlist_id"]}
        system.post("events", {"user_id": viewer, "watch_fraction": 1 if arm == "blend" else 0.01, **led_to})
    console.button("Refresh").click()
    console.settle()

    assert [(row[2], row[5]) for row in console.cells("Results by list")] == [
        ("blend", "100.0%"),
        ("popular", "0.0%"),
    ]
    played_through, bounced, taken, *_ = console.cells("Experiment")
    assert played_through[1:] == ["100.0%", "0.0%", "-100.0% (-100.0% to -100.0%)", "blend is better"]
    assert (bounced[-1], taken[-1]) == ("blend is better", "too little data")
    assert not console.overflows_a_phone()

    console.go("watch", viewer=next(viewer for viewer, arm in arms.items() if arm == "popular"))
    expect(console.card("Up next")).to_contain_text("experiment gives this viewer popular")
