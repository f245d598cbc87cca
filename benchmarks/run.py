"""A `watchnext serve` under measurement, and the requests that a site makes of it."""

import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count, cycle, islice
from typing import Any

import numpy as np
import polars as pl
import psutil
import redis
import uvloop

from benchmarks.cpu import Cost, alone, cost_of, ended_commands, with_children
from benchmarks.load import drive, get, post
from benchmarks.sites import SiteLog, bodies
from support.system import System
from watchnext.client import Client
from watchnext_cli.servers.kafka import KafkaServer

PATIENCE_SECONDS = 3600  # enough for the largest site
BATCH = 1000


class Run:
    def __init__(self, system: System, site: SiteLog, broker: KafkaServer | None = None) -> None:
        self.system, self.site, self._broker = system, site, broker
        self.client = Client(system.url, system.key, timeout_seconds=PATIENCE_SECONDS)
        self._seeds = count()

    def start(self) -> None:
        self.system.launch()
        self.system.serve.wait_for(self.system.ready, PATIENCE_SECONDS)

    def settle(self) -> dict[str, Any]:
        """The client asks ever more rarely, so that waiting adds little to the cost."""
        return self.client.wait_until_applied(PATIENCE_SECONDS)

    @contextmanager
    def log_shown_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            print(self.system.serve.log()[-4000:], file=sys.stderr)
            raise

    def cost(self) -> AbstractContextManager[Cost]:
        """Of every process but this one."""
        children = ("web", "processor", "trainer", "redis")
        meters = {name: with_children(self.system.child(name).pid) for name in children}
        if self._broker:
            meters["kafka"] = with_children(self._broker.pid)
        supervisor = alone(psutil.Process(self.system.serve.popen.pid))
        return cost_of({**meters, "supervisor": supervisor, "command": ended_commands})

    def redis_memory(self) -> dict[str, Any]:
        with redis.Redis(unix_socket_path=str(self.system.data / "redis.sock")) as client:
            return client.info("memory")

    def drive(self, requests: Iterable[bytes], rate: float | None = None) -> np.ndarray:
        return uvloop.run(drive(self.system.port, requests, rate))

    def posts(self, route: str, rows: pl.DataFrame, size: int = BATCH) -> Iterator[bytes]:
        return (post(self.system.key, f"/v1/{route}", body) for body in bodies(rows, size))

    def new_events(self, events: int) -> pl.DataFrame:
        """Events of the log again, now, each by another of its viewers, so that most are new views."""
        sample = self.site.events.sample(events, seed=next(self._seeds), shuffle=True, with_replacement=True)
        return sample.drop("timestamp").with_columns(pl.col("user_id").reverse())

    def traffic(self, events: int, size: int) -> list[bytes]:
        return list(self.posts("events", self.new_events(events), size))

    def ids(self, field: str, wanted: int) -> list[str]:
        """None comes again before all have come."""
        ids = self.site.events[field].unique().sort().sample(fraction=1, shuffle=True, seed=0)
        return list(islice(cycle(ids), wanted))

    def gets(self, route: str, field: str, requests: int, **query: object) -> list[bytes]:
        key = self.system.key
        return [get(key, f"/v1/{route}", **{field: one}, **query) for one in self.ids(field, requests)]


@contextmanager
def running(site: SiteLog, broker: KafkaServer | None = None, namespace: str | None = None) -> Iterator[Run]:
    """An empty system, with default settings except that it trains only when asked."""
    with tempfile.TemporaryDirectory() as folder:
        system = System(folder, kafka=broker and broker.servers, namespace=namespace, train_every="365d")
        run = Run(system, site, broker)
        with run.client, system.http, run.log_shown_on_failure():
            try:
                run.start()
                yield run
            finally:
                system.stop()
