"""Each path through a running system. Every function yields (what, figure) as it measures."""

import asyncio
import json
import time
from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np
import polars as pl
import psutil
import uvloop

from benchmarks.load import cost_of, drive, get, post
from benchmarks.sites import SiteLog, bodies
from support.system import System, wait_for
from watchnext.funnel.request import METHOD_NAMES

Figures = Iterator[tuple[str, str]]

BATCH, SINGLE_EVENTS, PROBES = 1000, 5000, 100
LIST_REQUESTS = 5000


class Run:
    def __init__(self, system: System, site: SiteLog, also_counted: list[psutil.Process]) -> None:
        self.system, self.site = system, site
        self.processes = [psutil.Process(system.serve.popen.pid), *system.serve.descendants(), *also_counted]
        self._rounds = 0

    def _drive(self, requests: list[bytes], **how) -> np.ndarray:
        return uvloop.run(drive(self.system.port, requests, **how))

    def _posts(self, route: str, rows: pl.DataFrame, size: int) -> list[bytes]:
        return [post(self.system.key, f"/v1/{route}", body) for body in bodies(rows, size)]

    def _more_events(self, count: int, size: int) -> list[bytes]:
        """Events of the log again, now, each by another of its viewers, so that most are new views."""
        self._rounds += 1
        sample = self.site.events.sample(count, seed=self._rounds, shuffle=True, with_replacement=True)
        return self._posts("events", sample.drop("timestamp").with_columns(pl.col("user_id").reverse()), size)

    def _lists(self, path: str, field: str, count: int, **query: object) -> list[bytes]:
        ids = self.site.events[field].unique().sort().sample(fraction=1, shuffle=True, seed=0)
        return [get(self.system.key, path, **{field: one}, **query) for one in islice(cycle(ids), count)]

    def batches(self) -> Figures:
        self._drive(self._posts("videos", self.site.videos, BATCH), connections=1)
        self.system.settle()
        empty = self.system.get("status")["redis_bytes"]
        requests, events = self._posts("events", self.site.events, BATCH), len(self.site.events)
        with cost_of(self.processes) as cost:
            self._drive(requests, connections=1)
            self.system.settle(3600)
        yield "events in batches, a second", f"{events / cost.seconds:,.0f}"
        yield "events in batches, a CPU-second", f"{events / cost.cpu_seconds:,.0f}"
        time.sleep(2)
        yield "Redis bytes an event", f"{(self.system.get('status')['redis_bytes'] - empty) / events:,.0f}"

    def training(self) -> Figures:
        with cost_of(self.processes) as cost:
            self.system.cli("train")
        report = self.system.get("models")["models"][0]["report"]
        yield (
            "train",
            f"{cost.seconds:.0f} s, {cost.cpu_seconds:.0f} CPU-s, {report['peak_bytes'] / 2**30:.1f} GiB",
        )
        yield "sources in the blend", ", ".join(report["sources"])

    def lists(self) -> Figures:
        labels = (
            self.site.videos["categories"].explode().drop_nulls().value_counts().sort("count", "categories")
        )
        rare = labels.filter(pl.col("count") >= 12)["categories"][0]
        paths = {
            "playlist": self._lists("/v1/playlist", "user_id", LIST_REQUESTS),
            "playlist in the rarest category": self._lists(
                "/v1/playlist", "user_id", LIST_REQUESTS, category=rare
            ),
            "related": self._lists("/v1/related", "video_id", LIST_REQUESTS),
            **{
                name: self._lists(f"/v1/{name}", "user_id", 2000) for name in ("home", "trending", "continue")
            },
            **{name: self._lists("/v1/playlist", "user_id", 1000, method=name) for name in METHOD_NAMES},
        }
        for name, requests in paths.items():
            self._drive(requests[:50])
            with cost_of(self.processes) as cost:
                self._drive(requests)
            yield f"{name}, a CPU-second", f"{len(requests) / cost.cpu_seconds:,.0f}"
        yield "playlist at 500 a second", _spread(self._drive(paths["playlist"], rate=500))

    def single_events(self) -> Figures:
        requests = self._more_events(SINGLE_EVENTS, 1)
        with cost_of(self.processes) as cost:
            self._drive(requests)
            self.system.settle()
        yield "one event a request, a CPU-second", f"{SINGLE_EVENTS / cost.cpu_seconds:,.0f}"

    def freshness(self) -> Figures:
        async def measure() -> list[float]:
            traffic = asyncio.create_task(drive(self.system.port, self._more_events(60_000, 50), rate=20))
            delays = await asyncio.to_thread(lambda: [self._probe(number) for number in range(PROBES)])
            traffic.cancel()
            return delays

        yield (
            "event to another viewer's playlist, at 1,000 events a second",
            _spread(np.array(uvloop.run(measure()))),
        )
        self.system.settle()

    def _probe(self, number: int) -> float:
        """From sending a view until it shows, by way of the stored neighbours, in someone else's list."""
        first, second, leader, follower = (f"probe {number} {name}" for name in "abcd")
        self.system.send([{"user_id": user_id, "video_id": first} for user_id in (leader, follower)])
        time.sleep(0.05)
        began = time.perf_counter()
        self.system.send([{"user_id": leader, "video_id": second}])
        while self.system.ids("playlist", user_id=follower, method="jaccard")[0] != second:
            if time.perf_counter() - began > 30:
                raise RuntimeError("An event did not reach the neighbours in 30 s.")
            time.sleep(0.002)
        return (time.perf_counter() - began) * 1000

    def under_load(self) -> Figures:
        request = self.system.post("train")["request"]
        wait_for(lambda: "fitting" in json.dumps(self.system.get("status")["training"].get("stage")), 1800)
        playlists, events = self._lists("/v1/playlist", "user_id", 5000), self._more_events(20_000, 100)

        yield "playlist at 500 a second, with training", _spread(self._drive(playlists, rate=500))

        async def both() -> np.ndarray:
            port = self.system.port
            return (await asyncio.gather(drive(port, playlists, rate=500), drive(port, events, rate=20)))[0]

        yield "playlist at 500 a second, with 2,000 events a second and training", _spread(uvloop.run(both()))
        assert self.system.get("status")["training"]["answered"] < request, "training ended too soon to count"

    def jobs(self) -> Figures:
        for words in (["export", self.system.folder / "export"], ["rebuild"]):
            began = time.perf_counter()
            self.system.cli(*words)
            yield words[0], f"{time.perf_counter() - began:.1f} s"
        self.system.stop()
        began = time.perf_counter()
        self.system.start()
        yield "warm start", f"{time.perf_counter() - began:.1f} s"
        self.processes[:] = [psutil.Process(self.system.serve.popen.pid), *self.system.serve.descendants()]


def _spread(latencies_ms: np.ndarray) -> str:
    return ", ".join(f"p{share} {np.percentile(latencies_ms, share):.1f} ms" for share in (50, 95, 99))
