"""One real Apache Kafka broker on loopback, for tests and the demo."""

import shutil
import time
from collections.abc import Mapping
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol, Self

from watchnext.errors import WatchnextError
from watchnext_cli.servers.cache import cached
from watchnext_cli.servers.java import java_program, run_java, run_maven
from watchnext_cli.servers.ports import LOOPBACK, free_port
from watchnext_cli.servers.process import START_SECONDS, Server

VERSION = "4.4.0"
CLUSTER_ID = "d2F0Y2huZXh0LWxvY2FsMQ"
STARTED = b"Kafka Server started"


class Broker(Protocol):
    """After `stop` or `kill`, `start` brings it back with the same address and data."""

    servers: str

    def start(self) -> None: ...
    def stop(self) -> None: ...
    def kill(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *_: object) -> None: ...


def local_kafka(folder: Path) -> Broker:
    """A broker that is not started yet."""
    return KafkaContainer() if _docker_answers() else KafkaServer(folder)


def _docker_answers() -> bool:
    if not find_spec("testcontainers"):
        return False
    import docker

    try:
        with closing(docker.from_env(timeout=5)) as client:
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False


def _one_node(port: int, listen_on: str, controller_port: int) -> dict[str, str]:
    return {
        "process.roles": "broker,controller",
        "node.id": "1",
        "listeners": f"PLAINTEXT://{listen_on}:{port},CONTROLLER://{LOOPBACK}:{controller_port}",
        "advertised.listeners": f"PLAINTEXT://{LOOPBACK}:{port}",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": f"1@{LOOPBACK}:{controller_port}",
        "offsets.topic.replication.factor": "1",
        "offsets.topic.num.partitions": "1",
        "group.initial.rebalance.delay.ms": "0",
        "auto.create.topics.enable": "false",
    }


def _fetch_jars(folder: Path) -> None:
    pom = shutil.copy(Path(__file__).with_name("kafka.xml"), folder / "pom.xml")
    options = [f"-Dkafka.version={VERSION}", f"-DoutputDirectory={folder}"]
    run_maven("--batch-mode", "--quiet", "--file", str(pom), *options, "dependency:copy-dependencies")


class KafkaServer(Server):
    """Kafka's own jars in KRaft mode. A change to `properties` applies from the next start."""

    log: Path

    def __init__(self, folder: Path, properties: Mapping[str, str] | None = None) -> None:
        self.port = free_port()
        self.servers = f"{LOOPBACK}:{self.port}"
        self.properties = {
            **_one_node(self.port, LOOPBACK, free_port()),
            "log.dirs": str(folder / "kafka"),
            **(properties or {}),
        }
        self._file = folder / "kafka.properties"
        jars = cached(f"kafka-{VERSION}", _fetch_jars)
        self._options = ["-Xmx512m", "-XX:+UseSerialGC", "-cp", f"{jars}/*"]
        command = [str(java_program()), *self._options, "kafka.Kafka", str(self._file)]
        super().__init__("kafka", command, log=folder / "kafka.log")

    def launch(self) -> None:
        self._file.write_text("".join(f"{name}={value}\n" for name, value in self.properties.items()))
        if not Path(self.properties["log.dirs"]).exists():
            run_java(*self._options, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", self._file)
        super().launch()

    def answers(self) -> bool:
        return STARTED in self.log.read_bytes()


class KafkaContainer:
    """Kafka's own image through testcontainers, on a fixed port so that it can be restarted."""

    def __init__(self) -> None:
        from testcontainers.core.container import DockerContainer

        port = free_port()
        self.servers = f"{LOOPBACK}:{port}"
        properties = _one_node(port, "", 9093)
        variables = {f"KAFKA_{name.upper().replace('.', '_')}": value for name, value in properties.items()}
        self._container = DockerContainer(f"apache/kafka:{VERSION}", env=variables)
        self._container.ports[f"{port}/tcp"] = (LOOPBACK, port)  # type: ignore[assignment]
        self._starts = 0

    def start(self) -> None:
        if self._starts:
            self._container.get_wrapped_container().start()
        else:
            self._container.start()
        self._starts += 1
        deadline = time.monotonic() + START_SECONDS
        while (log := b"".join(self._container.get_logs())).count(STARTED) < self._starts:
            self._container.reload()
            if self._container.status == "exited" or time.monotonic() > deadline:
                raise WatchnextError(f"Kafka's container did not start:\n{log.decode()[-2000:]}")
            time.sleep(0.2)

    def stop(self) -> None:
        self._container.get_wrapped_container().stop()

    def kill(self) -> None:
        self._container.get_wrapped_container().kill()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._container.stop()
