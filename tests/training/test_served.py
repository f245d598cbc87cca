"""Training as its user meets it: through a running system."""

from support.logs import VIDEOS, as_sent, chained_events, successor
from support.system import System, wait_for
from watchnext.funnel.request import METHOD_NAMES


def test_a_model_is_trained_on_request_and_on_schedule_and_served_without_a_restart(tmp_path):
    with System(tmp_path) as system:
        assert "Too little data" in system.cli("train")
        system.send(as_sent(chained_events(200)))
        assert system.settle()["model"] is None
        web = system.child("web").pid

        said = system.cli("train")

        first = system.get("status")["model"]
        assert first in said and system.child("web").pid == web
        reply = system.get("playlist", history=["v3"], video_id=f"v{successor(3)}")
        assert reply["items"][0]["video_id"] == f"v{successor(successor(3))}"
        assert first in reply["playlist_id"]
        for method in METHOD_NAMES:
            for viewer in ("u5", "stranger"):
                assert (
                    len(set(system.ids("playlist", user_id=viewer, method=method, count=100))) == 100 < VIDEOS
                )
        assert system.cli("train") == f"Nothing is new since the last training. Model {first} stays.\n"

        system.stop()
        system.env["WATCHNEXT_TRAIN_EVERY"] = "2s"
        system.start()
        assert system.get("status")["model"] == first
        system.send(as_sent(chained_events(20, first_viewer=200)))
        assert wait_for(lambda: system.get("status")["model"] != first, 300)
