"""docker-compose.yml, without a Docker engine: its own commands and settings, run as plain processes."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from support.system import WATCHNEXT, Api, Command
from watchnext_cli.servers.conda import conda_prefix
from watchnext_cli.servers.kafka import VERSION
from watchnext_cli.servers.ports import free_port

ROOT = Path(__file__).parents[2]
FOUR = ["ingest", "processor", "trainer", "api"]
PROGRAMS = {"watchnext": WATCHNEXT, "python": sys.executable}


def read_compose(*options, **variables):
    program = conda_prefix("docker-compose") / "bin/docker-compose"
    command = [program, "--env-file", os.devnull, *options, "config", "--format", "json"]
    done = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


class Deployment:
    """Changes only what containers would: host names, ports, and where volumes are mounted."""

    def __init__(self, config, folder, kafka_servers, redis_url):
        self.services, self.folder = config["services"], folder
        self.ports = {name: free_port() for name in FOUR}
        self.addresses = {
            "kafka:9092": kafka_servers,
            "redis://redis:6379": redis_url,
            "0.0.0.0": "127.0.0.1",
            **{f"http://{name}:8000": self.url(name) for name in FOUR},
        }
        for volume in config["volumes"]:
            (folder / volume).mkdir()

    def url(self, name):
        return f"http://127.0.0.1:{self.ports[name]}"

    def launch(self, name):
        settings = {
            key: self._local(name, value) for key, value in self.services[name]["environment"].items()
        }
        words = self._words(name, self.services[name]["command"])
        return Command(words, os.environ | settings, self.folder / f"{name}.log")

    def healthy(self, name):
        _, *words = self.services[name]["healthcheck"]["test"]
        return subprocess.run(self._words(name, words), capture_output=True).returncode == 0

    def _words(self, name, words):
        program, *rest = words
        if name in self.ports:
            rest = [word.replace("8000", str(self.ports[name])) for word in rest]
        return [PROGRAMS.get(program, program), *rest]

    def _local(self, name, value):
        if not value.startswith("/"):
            return self.addresses.get(value, value)
        for mount in self.services[name].get("volumes", []):
            if Path(value).is_relative_to(mount["target"]):
                return str(self.folder / mount["source"] / Path(value).relative_to(mount["target"]))
        return str(self.folder / f"inside-{name}{value}")


@pytest.fixture(scope="module")
def config():
    return read_compose()


def test_only_ingest_and_api_are_published_and_only_on_loopback(config):
    published = {
        (name, port["host_ip"], port["published"])
        for name, service in config["services"].items()
        for port in service.get("ports", [])
    }
    assert published == {("api", "127.0.0.1", "8000"), ("ingest", "127.0.0.1", "8001")}


def test_servers_have_health_checks_and_keep_their_data(config):
    services = config["services"]
    assert all("healthcheck" in services[name] for name in [*FOUR, "kafka", "redis"])
    assert all(services[name]["volumes"] for name in ["kafka", "redis", "trainer"])
    assert services["kafka"]["image"] == f"apache/kafka:{VERSION}"


def test_every_built_image_drops_root(config):
    stages = dict(
        re.findall(r"^FROM \S+ AS (\w+)$(.*?)(?=^FROM|\Z)", (ROOT / "Dockerfile").read_text(), re.M | re.S)
    )
    for target in {
        service["build"]["target"] for service in config["services"].values() if "build" in service
    }:
        assert "\nUSER 10001\n" in stages[target]


def test_the_gpu_profile_adds_a_trainer_with_a_gpu(config):
    assert "trainer-gpu" not in config["services"]
    trainer = read_compose("--profile", "gpu")["services"]["trainer-gpu"]
    assert trainer["command"] == config["services"]["trainer"]["command"]
    assert trainer["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]


def test_a_real_site_gets_its_own_volumes_and_no_simulated_traffic(config, tmp_path):
    real = read_compose(WATCHNEXT_NAMESPACE="mysite")
    names = [{volume["name"] for volume in one["volumes"].values()} for one in (config, real)]
    assert names[0].isdisjoint(names[1])
    traffic = Deployment(real, tmp_path, "unused", "unused").launch("traffic")
    assert traffic.popen.wait(60) == 0
    assert "No simulated traffic" in traffic.log()


def test_the_services_work_together_as_the_file_starts_them(config, tmp_path, kafka_servers, redis_url):
    deployment = Deployment(config, tmp_path, kafka_servers, redis_url)
    needs = {name: service.get("depends_on", {}) for name, service in config["services"].items()}
    started = {}
    with ExitStack() as stack:
        for name in TopologicalSorter(needs).static_order():
            if name in ("kafka", "redis"):
                continue
            for other in needs[name].keys() & started.keys():
                if needs[name][other]["condition"] == "service_healthy":
                    started[other].wait_for(lambda other=other: deployment.healthy(other))
                else:
                    assert started[other].popen.wait(60) == 0, started[other].log()
            started[name] = deployment.launch(name)
            stack.callback(started[name].stop)

        key = (tmp_path / "key/api-key").read_text().strip()
        api, traffic = Api(deployment.url("api"), key), started["traffic"]
        traffic.wait_for(lambda: "Up next for" in traffic.log())
        started["trainer"].wait_for(lambda: api.get("status")["training"].get("last"))
        started["api"].wait_for(lambda: api.get("status")["model"], patience=30)

        assert len(api.ids("playlist", user_id="viewer-1")) == 10
        assert all(map(deployment.healthy, FOUR))
        assert "http://127.0.0.1:8000" in started["welcome"].log()
        assert not any(key in command.log() for command in started.values())
        assert [started[name].stop() for name in ["traffic", *FOUR]] == [0] * 5
