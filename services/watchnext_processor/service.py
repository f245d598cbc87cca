"""The processor service, put together."""

import asyncio

from fastapi import FastAPI

from watchnext.errors import Unavailable
from watchnext.log.opening import LogConnection
from watchnext.processing.warming import toy_site
from watchnext.running import Job, first_to_end
from watchnext.settings import Settings
from watchnext_processor.intake import PollingIntake
from watchnext_processor.worker import Worker


class ProcessorService:
    def __init__(self, settings: Settings, connection: LogConnection) -> None:
        settings.redis_url()
        self._settings, self._connection = settings, connection
        self._worker: Worker | None = None

    def mount(self, app: FastAPI) -> None:
        """It has no routes of its own."""

    async def require_ready(self) -> None:
        if problem := self._worker.problem if self._worker else "Starting.":
            raise Unavailable(problem)

    def jobs(self) -> list[Job]:
        return [self._process()]

    async def _process(self) -> None:
        # Compile first, or the consumer group would take us for dead.
        await asyncio.to_thread(toy_site, self._settings)
        log = await self._connection.wait()
        if not self._settings.kafka:
            self._worker = Worker(self._settings, log, PollingIntake(log))
            return await self._worker.run()
        from watchnext_processor.faust_intake import FaustIntake  # Faust is slow to import

        intake = FaustIntake(self._settings, log)
        self._worker = Worker(self._settings, log, intake)
        await first_to_end(self._worker.run(), intake.consume())
