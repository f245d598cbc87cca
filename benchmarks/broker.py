"""A Kafka broker in the state of one that has been running for long."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.events import LIVE_BATCH
from benchmarks.figures import show_note
from benchmarks.run import BATCH, running
from benchmarks.sites import SiteLog
from watchnext_cli.servers.kafka import KafkaServer

WARMING_EVENTS = {BATCH: 200_000, LIVE_BATCH: 100_000, 1: 30_000}  # by the events in a request


@contextmanager
def warm_broker(site: SiteLog) -> Iterator[KafkaServer]:
    """Never a container, whose CPU time could not be counted."""
    with tempfile.TemporaryDirectory() as folder, KafkaServer(Path(folder)) as broker:
        with running(site, broker, namespace="warming") as run:
            for size, events in WARMING_EVENTS.items():
                run.drive(run.traffic(events, size))
                run.settle()
        show_note(
            f"A real broker runs for long, so this one's JVM was warmed first: "
            f"{sum(WARMING_EVENTS.values()):,} events, in batches and singly, into another namespace."
        )
        yield broker
