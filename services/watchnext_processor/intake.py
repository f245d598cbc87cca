"""Where a worker's next records come from."""

import asyncio
import time
from typing import Protocol

from watchnext.log.base import Batch, Log, Offsets

BATCH_BYTES = 400_000  # about 10,000 events: a batch's script holds up Redis, and so every list
BUSY_POLL_SECONDS, IDLE_POLL_SECONDS, IDLE_AFTER_SECONDS = 0.001, 0.02, 2


class Intake(Protocol):
    def partitions(self) -> list[int]:
        """Those that this worker looks after now."""
        ...

    async def take(self, offsets: Offsets, wait_seconds: float) -> Batch | None:
        """What follows these offsets, or None if nothing comes in time. Raises `Trimmed`."""
        ...


class PollingIntake:
    """For the embedded log, where one worker has it all."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._last_batch_at = 0.0

    def partitions(self) -> list[int]:
        return list(range(self._log.partitions))

    async def take(self, offsets: Offsets, wait_seconds: float) -> Batch | None:
        deadline = time.monotonic() + wait_seconds
        while not (batch := await self._log.read(offsets, BATCH_BYTES)).entries:
            if (now := time.monotonic()) >= deadline:
                return None
            idle = now - self._last_batch_at > IDLE_AFTER_SECONDS
            await asyncio.sleep(IDLE_POLL_SECONDS if idle else BUSY_POLL_SECONDS)
        self._last_batch_at = time.monotonic()
        return batch
