"""Records by way of Faust, which shares the partitions out among workers and delivers as events arrive.

The offsets in Redis are the truth, and Faust's own are only a hint. What it delivers again is dropped.
What it skips, after a rebalance, an outage or a rewind of Redis, is read straight from the log.
"""

import asyncio
import tempfile
import time
from collections import defaultdict, deque
from contextlib import suppress
from typing import Any

import faust
from prometheus_client import Counter

from watchnext.errors import WatchnextError
from watchnext.log.base import Batch, Log, Offsets
from watchnext.log.kafka import connection_options, events_topic
from watchnext.log.records import Entry
from watchnext.settings import Settings
from watchnext_processor.intake import BATCH_BYTES

INBOX_BYTES = 32_000_000
CHECK_SECONDS = 0.5

RECORDS = Counter("watchnext_taken_records", "Records that Faust delivered, or that were read again", ["way"])
DELIVERED, READ_AGAIN = RECORDS.labels("faust"), RECORDS.labels("log")


def _credentials(settings: Settings) -> Any:
    options = connection_options(settings)
    if "sasl_mechanism" in options:
        return faust.SASLCredentials(
            username=options["sasl_plain_username"],
            password=options["sasl_plain_password"],
            mechanism=options["sasl_mechanism"],
            ssl_context=options.get("ssl_context"),
        )
    return options.get("ssl_context")


class FaustIntake:
    def __init__(self, settings: Settings, log: Log) -> None:
        self._settings, self._log, self._topic = settings, log, events_topic(settings)
        self._assigned: list[int] = []
        self._inbox: defaultdict[int, deque[Entry]] = defaultdict(deque)
        self._inbox_bytes = 0
        self._arrived = asyncio.Event()
        self._owed: Offsets = {}  # ends that the log had a while ago, which Faust should have delivered
        self._last_ends: Offsets = {}
        self._checked_at = 0.0

    async def consume(self) -> None:
        """Until cancelled, or until Faust crashes, which ends the process so that it is started afresh."""
        with tempfile.TemporaryDirectory() as folder:
            app = self._make_app(folder)
            try:
                await app.start()
                await app.wait_until_stopped()
                raise WatchnextError(f"The Faust worker stopped: {app.crash_reason!r}")
            finally:
                with suppress(TimeoutError):
                    await asyncio.wait_for(app.stop(), 5)

    def _make_app(self, folder: str) -> faust.App:
        app = faust.App(
            f"{self._settings.namespace}.processor",
            broker=[f"kafka://{server.strip()}" for server in (self._settings.kafka or "").split(",")],
            broker_credentials=_credentials(self._settings),
            broker_session_timeout=6,
            broker_heartbeat_interval=1.5,
            broker_rebalance_timeout=20,
            broker_request_timeout=30,
            datadir=folder,
            loop=asyncio.get_running_loop(),
            stream_wait_empty=False,
            table_standby_replicas=0,  # selects the round-robin assignor; the sticky one can leave a worker idle
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
        )
        topic = app.topic(self._topic, key_serializer="raw", value_serializer="raw", allow_empty=True)

        @app.agent(topic, name="receive")
        async def receive(stream: faust.types.StreamT) -> None:
            async for event in stream.events():
                message, time_ms = event.message, round(event.message.timestamp * 1000)
                self._receive(Entry(message.partition, message.offset, time_ms, message.value or b""))

        @app.on_partitions_assigned.connect  # type: ignore[arg-type]
        async def assign(_: faust.App, assigned: set[faust.types.TP], **__: object) -> None:
            self._assigned = sorted(at.partition for at in assigned if at.topic == self._topic)
            for partition in self._inbox.keys() - self._assigned:
                self._inbox_bytes -= sum(len(entry.value) for entry in self._inbox.pop(partition))
            self._arrived.set()

        return app

    def _receive(self, entry: Entry) -> None:
        """Never waits, because a rebalance would wait with it."""
        if self._inbox_bytes < INBOX_BYTES:
            self._inbox[entry.partition].append(entry)
            self._inbox_bytes += len(entry.value)
            self._arrived.set()

    def partitions(self) -> list[int]:
        return self._assigned

    async def take(self, offsets: Offsets, wait_seconds: float) -> Batch | None:
        if time.monotonic() - self._checked_at > CHECK_SECONDS:
            self._checked_at = time.monotonic()
            self._owed, self._last_ends = self._last_ends, await self._log.ends()
        if not any(self._inbox.values()) and not self._missed(offsets):
            self._arrived.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrived.wait(), wait_seconds or 0.0005)
        batch = self._from_inbox(offsets)
        DELIVERED.inc(len(batch.entries))
        if missed := self._missed({at: offset for at, offset in offsets.items() if at not in batch.ends}):
            read = await self._log.read(missed, BATCH_BYTES)
            READ_AGAIN.inc(len(read.entries))
            batch = Batch(batch.starts | missed, batch.ends | read.ends, batch.entries + read.entries)
        return batch if batch.ends != batch.starts else None

    def _missed(self, offsets: Offsets) -> Offsets:
        return {
            at: offset for at, offset in offsets.items() if self._inbox[at] or offset < self._owed.get(at, 0)
        }

    def _from_inbox(self, offsets: Offsets) -> Batch:
        """Each partition's records that follow its offset without a gap."""
        batch = Batch({}, {}, [])
        for partition, start in offsets.items():
            inbox, end, size = self._inbox[partition], start, 0
            while inbox and inbox[0].offset <= end and size < BATCH_BYTES / len(offsets):
                entry = inbox.popleft()
                self._inbox_bytes -= len(entry.value)
                if entry.offset == end:
                    batch.entries.append(entry)
                    end, size = end + 1, size + len(entry.value)
            if end > start:
                batch.starts[partition], batch.ends[partition] = start, end
        return batch
