"""The four services as separate processes, each of which a test can kill or freeze."""

import os
import secrets
import signal
from contextlib import contextmanager

import psutil

from support.system import WATCHNEXT, Api, Command
from watchnext_cli.servers.ports import free_port


@contextmanager
def frozen(pid):
    process = psutil.Process(pid)
    process.suspend()
    try:
        yield
    finally:
        process.resume()


@contextmanager
def disk_full(pid):
    """Its writes to files fail, as they do on a full disk."""
    process = psutil.Process(pid)
    limits = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (1, limits[1]))
    try:
        yield
    finally:
        if process.is_running():
            process.rlimit(psutil.RLIMIT_FSIZE, limits)


def metric(api, name):
    lines = api.http.get("/metrics").text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(f"{name} "))


class Service(Api):
    def __init__(self, role, env, folder):
        self.role, self.env, self.port = role, env, free_port()
        self.log_path = folder / f"{role}-{self.port}.log"
        super().__init__(f"http://127.0.0.1:{self.port}", env["WATCHNEXT_API_KEY"])
        self.launch()

    def launch(self):
        self.command = Command([WATCHNEXT, self.role, "--port", str(self.port)], self.env, self.log_path)
        self.pid = self.command.popen.pid

    def running(self):
        return self.command.popen.poll() is None

    def wait(self):
        self.command.wait_for(self.ready)

    def stop(self):
        return self.command.stop()

    def kill(self):
        self.command.stop(signal.SIGKILL)


class Cluster:
    """Keyword arguments are settings. With `own_disks`, no two services share a data folder."""

    def __init__(self, folder, own_disks=False, **settings):
        self.folder, self._own_disks, self.services = folder, own_disks, []
        settings = {"data": folder / "data", "api_key": secrets.token_hex(16), **settings}
        self.env = os.environ | {f"WATCHNEXT_{name.upper()}": str(value) for name, value in settings.items()}

    def add(self, role):
        disk = {"WATCHNEXT_DATA": str(self.folder / f"disk-{len(self.services)}")} if self._own_disks else {}
        self.services.append(Service(role, self.env | disk, self.folder))
        return self.services[-1]

    def remove(self, service):
        service.kill()
        service.http.close()
        self.services.remove(service)

    def logs(self):
        return "".join(f"== {path.name}\n{path.read_text()}" for path in sorted(self.folder.glob("*-*.log")))

    def __enter__(self):
        try:
            roles = "ingest", "api", "processor", "trainer"
            self.ingest, self.api, self.processor, self.trainer = map(self.add, roles)
            for service in self.services:
                service.wait()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for service in list(self.services):
            self.remove(service)
        print(self.logs())  # pytest shows it when the test has failed
