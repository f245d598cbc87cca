"""A real `watchnext serve`, driven from outside.

    with System(tmp_path, train_every="1d") as system: ...
    with System(tmp_path, kafka=kafka_servers, namespace=namespace) as system: ...

Keyword arguments are settings, named without `WATCHNEXT_`. None leaves one unset.
"""

import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from watchnext_cli.servers.ports import free_port

WATCHNEXT = str(Path(sys.executable).with_name("watchnext"))


def wait_for(condition, patience=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {patience} s"
        time.sleep(0.02)
    return value


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Command:
    """A long-running command in a process group of its own, with its output in a file."""

    def __init__(self, words, env, log_path):
        self.log_path = log_path
        with log_path.open("ab") as log:
            self.popen = subprocess.Popen(
                words, env=env, cwd=log_path.parent, stdout=log, stderr=log, start_new_session=True
            )

    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for(self, condition, patience=300):
        """As `wait_for`, but the command's end is a failure."""

        def check():
            assert self.popen.poll() is None, f"{self.popen.args} ended:\n{self.log()[-4000:]}"
            return condition()

        return wait_for(check, patience)

    def descendants(self):
        return psutil.Process(self.popen.pid).children(recursive=True)

    def stop(self, how=signal.SIGTERM):
        """Signal the whole group, as a terminal does, and kill what is left. Returns the exit code."""
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(self.popen.pid, how)
            self.popen.wait(30)
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        return self.popen.wait()


class Api:
    """HTTP calls with the key. A route is written without `/v1/`; keyword arguments go in the query."""

    def __init__(self, url, key):
        self.url, self.key = url, key
        self.http = httpx.Client(
            base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False
        )

    def call(self, verb, route, body=None, /, **query):
        given = {name: value for name, value in query.items() if value is not None}
        return self.http.request(verb, f"/v1/{route}", json=body, params=given)

    def ok(self, verb, route, body=None, /, **query):
        reply = self.call(verb, route, body, **query)
        assert reply.is_success, f"{verb} {route} {query} gave {reply.status_code}: {reply.text[:500]}"
        return reply.json() if reply.content else {}

    def get(self, route, /, **query):
        return self.ok("GET", route, **query)

    def post(self, route, body=None, /, **query):
        return self.ok("POST", route, body, **query)

    def ids(self, route, /, **query):
        return [item["video_id"] for item in self.get(route, **query)["items"]]

    def send(self, events):
        for start in range(0, len(events), 1000):
            self.post("events", events[start : start + 1000])

    def ready(self):
        with suppress(httpx.TransportError):
            return self.http.get("/readyz", timeout=1).is_success
        return False

    def settle(self, patience=300):
        """The status, once every accepted event is applied. Waits through a restart."""

        def settled():
            with suppress(httpx.TransportError):
                reply = self.call("GET", "status")
                assert reply.status_code in (200, 503), reply.text
                return reply.is_success and reply.json()["lag"] == 0 and reply.json()

        return wait_for(settled, patience)


class System(Api):
    """After `stop`, `start` brings it back with the same port and data."""

    def __init__(self, folder, **settings):
        self.folder, self.port = Path(folder), free_port()
        super().__init__(f"http://127.0.0.1:{self.port}", secrets.token_hex(16))
        settings = {"data": self.folder / "data", "api_key": self.key, "url": self.url, **settings}
        self.data = Path(settings["data"])
        self.env = os.environ | {
            f"WATCHNEXT_{name.upper()}": str(value) for name, value in settings.items() if value is not None
        }

    def launch(self):
        self.serve = Command(
            [WATCHNEXT, "serve", "--port", str(self.port)], self.env, self.folder / "serve.log"
        )

    def start(self):
        self.launch()
        try:
            self.serve.wait_for(self.ready)
        except BaseException:
            self.stop()
            raise

    def stop(self, how=signal.SIGTERM):
        return self.serve.stop(how)

    def child(self, name):
        """The psutil process of `web`, `processor`, `trainer` or `redis`. Waits through a restart."""

        def find():
            for child in psutil.Process(self.serve.popen.pid).children():
                with suppress(psutil.NoSuchProcess):
                    if alive(child) and (name in child.cmdline() or child.name() == f"{name}-server"):
                        return child

        return self.serve.wait_for(find)

    def run(self, *words):
        """A `watchnext` command against this system, as a CompletedProcess."""
        return subprocess.run(
            [WATCHNEXT, *map(str, words)], env=self.env, cwd=self.folder, capture_output=True, text=True
        )

    def cli(self, *words):
        """The output of a command that must succeed."""
        done = self.run(*words)
        assert done.returncode == 0, f"{words} exited {done.returncode}:\n{done.stderr[-2000:]}"
        return done.stdout

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self.http.close()
        print(self.serve.log())  # pytest shows it when the test has failed
