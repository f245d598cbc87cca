"""The processor's loop: apply what has arrived, and refresh top lists in between."""

import asyncio
import logging
import time
from contextlib import suppress

from prometheus_client import Counter, Histogram

from watchnext.archive.archive import Archive
from watchnext.errors import Unavailable, WatchnextError
from watchnext.fields import now_ms
from watchnext.log.base import Batch, Log, Offsets, Trimmed
from watchnext.processing.processor import Processor, read_offsets
from watchnext.processing.refreshing import LONG_STEP, SHORT_STEP
from watchnext.processing.upkeep import Upkeep
from watchnext.settings import Settings
from watchnext.shelf import open_shelf
from watchnext.store import keys
from watchnext.store.base import Replaced, Write
from watchnext.store.control import Control
from watchnext.store.mirror import Mirror
from watchnext.store.redis import RedisStore
from watchnext_processor.intake import Intake
from watchnext_processor.pace import Pace

STARTING = "Starting."
CHORE_SECONDS = 1.0
MOST_WAITING_BYTES = 700_000_000  # beyond this, records wait for refreshing

APPLIED = Counter("watchnext_applied_events", "Events that this worker applied")
DELAY = Histogram(
    "watchnext_event_to_neighbours_seconds",
    "From a record's acceptance until no row of this worker's awaits a refresh",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 10, 60),
)

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings, log: Log, intake: Intake) -> None:
        self._settings, self._log, self._intake = settings, log, intake
        self._store = RedisStore(settings.redis_url(), settings.namespace, timeout_seconds=10)
        self._control = Control(self._store)
        self._archive = Archive(open_shelf(settings, "archive"))
        self._processor: Processor | None = None
        self._unrefreshed_since_ms: int | None = None
        self._delay_ms = 0
        self.problem: str | None = STARTING

    async def run(self) -> None:
        while True:
            try:
                await self._work(await self._begin())
            except Replaced:
                await asyncio.sleep(0.01)
            except WatchnextError as error:
                if self.problem in (None, STARTING):
                    logger.warning("%s", error)
                self.problem = str(error)
                with suppress(Unavailable):
                    self._control.report("processing", self.problem)
                if not isinstance(error, Unavailable):
                    raise
                await asyncio.sleep(0.25)

    async def _begin(self) -> Processor:
        """Check that the store, the log and the archive belong together, and start from the store's state."""
        store, log = self._store, self._log
        store.connect()
        store.require_no_eviction()
        with suppress(Unavailable):  # processing needs no archive until the log has been trimmed past it
            await self._check_archive()
        await self._check_log()
        while store.delete_retired():  # first, so that a rebuild does not need twice the memory
            await asyncio.sleep(0)
        identity = log.identity.encode()
        if store.get([keys.LOG_IDENTITY]) == [None]:
            store.commit(Write(expected={keys.LOG_IDENTITY: b""}, values={keys.LOG_IDENTITY: identity}))
        if (found := store.get([keys.LOG_IDENTITY])[0]) != identity:
            raise Unavailable(
                f"Redis holds the state of another log ({(found or b'').decode()}) in this namespace. "
                "Use another WATCHNEXT_NAMESPACE, or replace that state with `watchnext rebuild`."
            )
        if not self._processor or self._processor.mirror.epoch != store.epoch:
            self._processor = Processor(Mirror(store), self._settings, log.partitions)
            self._upkeep = Upkeep(self._processor.refresher)
        deadline = time.monotonic() + 0.5  # refreshing makes room, should Redis be full
        while not self._refresh(self._processor, self._intake.partitions()) and time.monotonic() < deadline:
            await asyncio.sleep(0)
        return self._processor

    async def _check_archive(self) -> None:
        manifest = await asyncio.to_thread(self._archive.manifest)
        manifest.require_log(self._log.identity, await self._log.ends())

    async def _check_log(self) -> None:
        applied = read_offsets(self._store, range(self._log.partitions))
        ends = (await self._log.bounds()).ends
        same_log = self._store.get([keys.LOG_IDENTITY]) == [self._log.identity.encode()]
        if same_log and any(applied[partition] > end for partition, end in ends.items()):
            await self._check_archive()
            logger.warning("Redis is ahead of the log, which must have been restored. Rebuilding.")
            self._store.attach(rebuild=True)
            raise Replaced

    async def _work(self, processor: Processor) -> None:
        pace, chores_at = Pace(), 0.0
        while True:
            partitions = self._intake.partitions()
            overfull = processor.refresher.waiting_bytes > MOST_WAITING_BYTES
            if not overfull:
                offsets = read_offsets(self._store, partitions)
                size = await self._apply_next(processor, offsets, pace.wait_seconds(time.monotonic()))
                pace.applied(size, time.monotonic())
            if pace.refresh_is_due(began := time.monotonic()) or overfull:
                clean = self._refresh(
                    processor, partitions, LONG_STEP if overfull or pace.is_quiet(began) else SHORT_STEP
                )
                pace.refreshed(clean, began, time.monotonic())
            if began >= chores_at:
                await self._do_chores(partitions, idle=pace.is_quiet(began))
                chores_at = time.monotonic() + CHORE_SECONDS
            await asyncio.sleep(pace.linger_seconds)

    async def _apply_next(self, processor: Processor, offsets: Offsets, wait_seconds: float) -> int:
        """Returns roughly how many bytes there were."""
        try:
            batch = await self._intake.take(offsets, wait_seconds)
        except Trimmed:
            return await self._apply_archived(processor, offsets)
        if not batch:
            return 0
        await self._apply(processor, batch)
        return sum(len(entry.value) for entry in batch.entries) + 1

    async def _apply(self, processor: Processor, batch: Batch) -> None:
        placed, unreadable = batch.unpack()
        for entry, reason in unreadable:
            if entry.offset >= self._control.buried_to(entry.partition):  # a rebuild meets it again
                await self._log.bury(entry, reason)
                self._control.note_buried(entry.partition, entry.offset)
                logger.warning("Record %d:%d is a dead letter: %.300s", entry.partition, entry.offset, reason)
        if processor.apply(batch.starts, batch.ends, placed):
            APPLIED.inc(sum(len(one.record.events) for one in placed))
            if batch.entries and self._unrefreshed_since_ms is None:
                self._unrefreshed_since_ms = batch.entries[0].time_ms

    async def _apply_archived(self, processor: Processor, offsets: Offsets) -> int:
        await self._check_archive()
        for partition, log_start in (await self._log.bounds()).starts.items():
            if offsets.get(partition, log_start) < log_start:
                placed, end = await asyncio.to_thread(self._archive.replay, partition, offsets[partition])
                processor.apply({partition: offsets[partition]}, {partition: end}, placed)
        return 100_000

    def _refresh(self, processor: Processor, shards: list[int], work: int = LONG_STEP) -> bool:
        """True if no row is left waiting."""
        clean = processor.refresher.step(shards, work)
        if clean and self._unrefreshed_since_ms is not None:
            self._delay_ms, self._unrefreshed_since_ms = now_ms() - self._unrefreshed_since_ms, None
            DELAY.observe(self._delay_ms / 1000)
        return clean

    async def _do_chores(self, partitions: list[int], idle: bool) -> None:
        self.problem = None
        self._control.report("processing", event_to_neighbours_ms=self._delay_ms)
        if 0 in partitions:
            self._upkeep.shorten_feed()
        if idle:
            await self._check_log()
            self._upkeep.sweep(partitions)
