"""How work divides over 1, 2 and 4 Faust workers: `python -m benchmarks.workers`"""

import contextlib
import io
import tempfile
import time
from pathlib import Path

import uvloop

from benchmarks.cpu import cost_of, with_children
from benchmarks.figures import Beside, Figure, show, show_heading
from benchmarks.load import drive, post
from benchmarks.sites import bodies, simulated
from support.cluster import Cluster, metric
from watchnext_cli.servers.kafka import local_kafka
from watchnext_cli.servers.redis import RedisServer

REBALANCE_SECONDS = 6


def divide(
    folder: Path, kafka: str, redis_url: str, count: int, batches: list[bytes]
) -> list[tuple[float, float]]:
    """Each worker's events and CPU-seconds."""
    with Cluster(folder, kafka=kafka, redis=redis_url, namespace=f"workers-{count}") as cluster:
        workers = [cluster.processor, *(cluster.add("processor") for _ in range(count - 1))]
        for worker in workers:
            worker.wait()
        time.sleep(REBALANCE_SECONDS)
        with cost_of({worker.url: with_children(worker.pid) for worker in workers}) as cost:
            uvloop.run(
                drive(cluster.ingest.port, (post(cluster.api.key, "/v1/events", one) for one in batches))
            )
            cluster.api.settle()
        return [(metric(one, "watchnext_applied_events_total"), cost.by_process[one.url]) for one in workers]


def main() -> None:
    site = simulated("100k")
    show_heading(f"Faust workers on {site.describe()}")
    batches = list(bodies(site.events, 1000))
    with (
        tempfile.TemporaryDirectory() as name,
        local_kafka(Path(name)) as kafka,
        RedisServer(Path(name)) as redis,
    ):
        for count in (1, 2, 4):
            (folder := Path(name) / str(count)).mkdir()
            with contextlib.redirect_stdout(io.StringIO()):  # the cluster prints its logs
                parts = divide(folder, kafka.servers, redis.url, count, batches)
            for number, (events, cpu_seconds) in enumerate(parts, 1):
                what, share = f"worker {number} of {count}", 100 * events / len(site.events)
                show(Figure(what, share, "% of the events"), Beside("an even share", 100 / count))
                show(Figure(f"{what}, CPU", cpu_seconds, "CPU-s"))


if __name__ == "__main__":
    main()
