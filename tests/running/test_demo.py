import json
import os
import re
import select
import shlex
import signal
import socket
import subprocess

import pytest

from support.system import WATCHNEXT, Api, Command, alive, wait_for
from watchnext_cli import demo
from watchnext_cli.listener import PortTaken
from watchnext_cli.servers.ports import free_port


def has_begun(training):
    return training.get("stage") or training.get("last")


@pytest.mark.parametrize("options", [[], ["--kafka"]], ids=["embedded", "kafka"])
def test_the_demo_shows_a_playlist_keeps_going_and_touches_nothing_real(tmp_path, options):
    (scratch := tmp_path / "scratch").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as real_server:
        address = f"127.0.0.1:{real_server.getsockname()[1]}"
        env = os.environ | {
            "TMPDIR": str(scratch),
            "WATCHNEXT_DATA": str(tmp_path / "real"),
            "WATCHNEXT_API_KEY": "the-real-key",
            "WATCHNEXT_KAFKA": address,
            "WATCHNEXT_REDIS": f"redis://{address}",
            "WATCHNEXT_URL": f"http://{address}",
            "WATCHNEXT_INGEST_URL": f"http://{address}",
        }
        run = Command([WATCHNEXT, "demo", "--port", str(free_port()), *options], env, tmp_path / "demo.log")
        try:
            run.wait_for(lambda: "Ctrl-C" in run.log())
            api = Api(*re.search(r"(http://127\.0\.0\.1:\d+)/#key=(\w+)", run.log()).groups())
            rows = re.findall(r"^ *\d+ +(video-\d+) +(.*)", run.log(), re.M)
            assert len(rows) == 10
            assert all(api.get("videos", video_id=video_id)["title"] in rest for video_id, rest in rows)

            curl = shlex.split(re.search(r"curl .*", run.log())[0])
            assert len(json.loads(subprocess.check_output([*curl, "--silent"]))["items"]) == 10

            status = api.get("status")
            assert status["log"] == ("kafka" if options else "embedded")
            run.wait_for(lambda: api.get("status")["views"] > status["views"])
            from_lists = run.wait_for(lambda: api.get("report")["lists"])
            assert from_lists[0]["list"] == "playlist" and from_lists[0]["play_through_rate"] is not None
            run.wait_for(lambda: has_begun(api.get("status")["training"]))
            family = run.descendants()
            os.killpg(run.popen.pid, signal.SIGINT)
            assert run.popen.wait(60) == 0
            wait_for(lambda: not any(map(alive, family)), 30)  # grandchildren follow on their own
        finally:
            run.stop()
        assert select.select([real_server], [], [], 0)[0] == []
    assert "Traceback" not in run.log() and "the-real-key" not in run.log()
    assert not (tmp_path / "real").exists()
    assert not list(scratch.glob("watchnext-demo-*"))


def test_the_demo_moves_aside_only_when_no_port_was_asked_for(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken = other.getsockname()[1]
        monkeypatch.setattr(demo, "USUAL_PORT", taken)
        with demo.demo_listener(None) as listener:
            assert listener.getsockname()[1] != taken
        with pytest.raises(PortTaken):
            demo.demo_listener(taken)
