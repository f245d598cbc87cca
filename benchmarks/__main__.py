"""Prints each figure beside its baseline, both measured in this run."""

import argparse
import contextlib
import os
import tempfile
from pathlib import Path

import psutil

from benchmarks import baselines, sites
from benchmarks.paths import Run
from support.system import System
from watchnext_cli.servers.kafka import local_kafka

STEPS = ("batches", "training", "lists", "freshness", "single_events", "jobs", "under_load")
KAFKA_STEPS = ("batches", "freshness", "single_events")

# Gorse 0.5.11 on PostgreSQL, ml-100k, 8 connections, two cores, where an empty route took this long.
GORSE_EMPTY_ROUTE_MICROSECONDS = 69
GORSE_A_CPU_SECOND = {
    "playlist, a CPU-second": ("computed ahead", 700),
    "related, a CPU-second": ("computed ahead", 2200),
    "events in batches, a CPU-second": ("only stored", 30_400),
    "one event a request, a CPU-second": ("only stored", 1060),
}


def measure(site: sites.SiteLog, steps: list[str], on_kafka: bool, scale: float) -> None:
    print(f"\n{site.name}, {'on Kafka' if on_kafka else 'embedded'}", flush=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        broker = stack.enter_context(local_kafka(Path(folder))) if on_kafka else None
        servers = psutil.Process().children(recursive=True)
        system = System(folder, kafka=broker and broker.servers)
        system.start()
        stack.callback(system.stop)
        run = Run(system, site, servers)
        for step in steps:
            for what, figure in getattr(run, step)():
                how, rate = GORSE_A_CPU_SECOND.get(what, ("", 0)) if site.name == "ml-100k" else ("", 0)
                print(
                    f"  {what:<68}{figure}" + (f"   Gorse, {how}: {rate * scale:,.0f}" if rate else ""),
                    flush=True,
                )


def main() -> None:
    real = os.environ.get("REAL_DATA")
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--ml-100k", type=Path, default=real and Path(real) / "ml-100k", help="its folder")
    parser.add_argument("--simulated", nargs="*", choices=sites.SIMULATED, default=["100k", "1m"])
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--logs", nargs="+", choices=("embedded", "kafka"), default=("embedded", "kafka"))
    options = parser.parse_args()

    empty_route = baselines.empty_route_microseconds()
    print(f"An empty FastAPI route takes {empty_route:.0f} µs. Gorse's stated rates are scaled by that.")
    logs = [sites.movielens(options.ml_100k)] if options.ml_100k else []
    for site in logs:
        rate, size = baselines.plain_co_views(site.events)
        print(
            f"Sorted sets on {site.name}: {rate:,.0f} events a CPU-second, {size / len(site.events):,.0f} bytes each."
        )
    for site in [*logs, *map(sites.simulated, options.simulated)]:
        for log in options.logs:
            steps = [step for step in STEPS if step in ("batches", *options.steps)]
            steps = [step for step in steps if log == "embedded" or step in KAFKA_STEPS]
            measure(site, steps, log == "kafka", GORSE_EMPTY_ROUTE_MICROSECONDS / empty_route)


if __name__ == "__main__":
    main()
