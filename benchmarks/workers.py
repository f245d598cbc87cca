"""How work divides over 1, 2 and 4 Faust workers: `python -m benchmarks.workers`"""

import contextlib
import io
import tempfile
import time
from pathlib import Path

import psutil
import uvloop

from benchmarks.load import cost_of, drive, post
from benchmarks.sites import bodies, simulated
from support.cluster import Cluster, metric
from watchnext_cli.servers.kafka import local_kafka
from watchnext_cli.servers.redis import RedisServer

REBALANCE_SECONDS = 6


def measure(folder: Path, kafka: str, redis_url: str, count: int, batches: list[bytes]) -> str:
    with Cluster(folder, kafka=kafka, redis=redis_url, namespace=f"workers-{count}") as cluster:
        workers = [cluster.processor, *(cluster.add("processor") for _ in range(count - 1))]
        for worker in workers:
            worker.wait()
        time.sleep(REBALANCE_SECONDS)
        with contextlib.ExitStack() as stack:
            costs = [stack.enter_context(cost_of([psutil.Process(worker.pid)])) for worker in workers]
            uvloop.run(
                drive(cluster.ingest.port, [post(cluster.api.key, "/v1/events", one) for one in batches], 1)
            )
            cluster.api.settle()
        applied = [metric(worker, "watchnext_applied_events_total") for worker in workers]
    shares = (
        f"{own / sum(applied):.0%} in {cost.cpu_seconds:.2f} CPU-s"
        for own, cost in zip(applied, costs, strict=True)
    )
    return f"{count} worker(s): {', '.join(shares)}"


def main() -> None:
    batches = list(bodies(simulated("100k").events, 1000))
    with (
        tempfile.TemporaryDirectory() as name,
        local_kafka(Path(name)) as kafka,
        RedisServer(Path(name)) as redis,
    ):
        for count in (1, 2, 4):
            (folder := Path(name) / str(count)).mkdir()
            with contextlib.redirect_stdout(io.StringIO()):  # the cluster prints its logs
                line = measure(folder, kafka.servers, redis.url, count, batches)
            print(line, flush=True)


if __name__ == "__main__":
    main()
