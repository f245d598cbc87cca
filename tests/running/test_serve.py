import os
import signal
import socket
import stat

import psutil
import pytest

from support.system import Api, System, alive, wait_for
from watchnext.settings import load_settings
from watchnext_cli.serve import child_environment


def watch(system, user_id):
    system.send([{"user_id": user_id, "video_id": video_id} for video_id in "ab"])


def viewers(system):
    system.settle()
    return system.get("neighbors", video_id="a")["viewers"]


@pytest.fixture(scope="module")
def first_start(tmp_path_factory):
    """A system that has made its own key, in a folder too deep for a socket."""
    folder = tmp_path_factory.mktemp("serve")
    with System(folder, data=folder / ("deep " * 30) / "data", api_key=None) as system:
        system.key = (system.data / "api-key").read_text().strip()
        system.http.headers["Authorization"] = f"Bearer {system.key}"
        yield system


def test_a_first_start_is_private_and_says_where_it_is(first_start):
    system = first_start
    system.serve.wait_for(lambda: f"ready at {system.url}" in system.serve.log())
    assert "healthy" in system.cli("status")
    assert system.key not in system.serve.log()
    assert Api(system.url, "wrong").call("GET", "status").status_code == 401
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [system.data, *system.data.rglob("*")]} == {
        0
    }

    family = [psutil.Process(system.serve.popen.pid), *system.serve.descendants()]
    assert {os.getpgid(process.pid) for process in family} == {system.serve.popen.pid}
    sockets = [one for process in family for one in process.net_connections()]
    assert {one.laddr for one in sockets if one.status == "LISTEN"} == {("127.0.0.1", system.port)}


def test_a_folder_in_use_is_refused(first_start, tmp_path):
    second = System(tmp_path, data=first_start.data)
    done = second.run("serve", "--port", second.port)
    assert done.returncode == 1 and "already in use by another" in done.stderr
    assert first_start.settle()["lag"] == 0


@pytest.mark.parametrize("name", ["web", "processor", "trainer", "redis"])
def test_a_crashed_child_is_restarted_and_nothing_is_lost(first_start, name):
    system = first_start
    before = viewers(system)
    watch(system, f"before {name}")
    victim = system.child(name)
    victim.kill()
    wait_for(lambda: not alive(victim))
    assert system.child(name) != victim
    system.serve.wait_for(system.ready)
    watch(system, f"after {name}")
    assert viewers(system) == before + 2
    assert f"{name} was killed by signal 9; restarting it" in system.serve.log()


def test_a_port_in_use_is_refused(tmp_path):
    system = System(tmp_path)
    with socket.create_server(("127.0.0.1", system.port)):
        done = system.run("serve", "--port", system.port)
    assert done.returncode == 1
    assert done.stderr == f"watchnext: Port {system.port} is already in use. Choose another with --port.\n"


@pytest.mark.parametrize(("send", "how"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_a_signal_stops_everything_cleanly(tmp_path, send, how):
    with System(tmp_path) as system:
        watch(system, "ann")
        family = system.serve.descendants()
        send(system.serve.popen.pid, how)
        assert system.serve.popen.wait(60) == 0
        assert not any(map(alive, family))
        assert "Traceback" not in system.serve.log() and "restarting" not in system.serve.log()


def test_ctrl_c_while_starting_is_quiet(tmp_path):
    system = System(tmp_path)
    system.launch()
    system.child("trainer")
    assert system.stop(signal.SIGINT) == 0
    assert system.serve.log() == ""


def test_a_killed_supervisor_leaves_no_orphan_and_can_start_again_at_once(tmp_path):
    with System(tmp_path) as system:
        watch(system, "ann")
        killed, family = system.serve, system.serve.descendants()
        assert system.child("redis") in family
        try:
            killed.popen.kill()
            killed.popen.wait()
            system.launch()
            wait_for(lambda: not any(map(alive, family)), patience=30)
        finally:
            killed.stop()
        system.serve.wait_for(system.ready)
        assert viewers(system) == 1


def test_a_given_redis_is_used_in_place_of_a_child(tmp_path, redis_url, namespace):
    with System(tmp_path, redis=redis_url, namespace=namespace) as system:
        watch(system, "ann")
        assert viewers(system) == 1
        assert "redis-server" not in [process.name() for process in system.serve.descendants()]


def test_serve_gives_up_on_a_child_that_cannot_start(tmp_path):
    system = System(tmp_path)
    (tmp_path / "watchnext_trainer.py").write_text("raise ImportError('a broken install')")
    system.env["PYTHONPATH"] = str(tmp_path)
    system.launch()
    try:
        assert system.serve.popen.wait(180) == 1
    finally:
        system.stop()
    assert "Giving up: trainer exited with 1" in system.serve.log()


def test_children_read_the_same_settings(monkeypatch):
    given = {
        "API_KEY": "s3cret",
        "TRAIN_EVERY": "15m",
        "VIEW_FRACTION": "0.00001",
        "CORS_ORIGINS": "https://a.example, https://b.example",
        "CONCATNET_HIDDEN_SIZES": "32,16",
        "RULES_FRESH_SHARE": "0",
    }
    monkeypatch.setattr(os, "environ", {f"WATCHNEXT_{name}": value for name, value in given.items()})
    settings = load_settings()
    os.environ["WATCHNEXT_KAFKA"] = "not among the settings"
    monkeypatch.setattr(os, "environ", child_environment(settings))
    assert load_settings().model_dump() == settings.model_dump()
