"""The trainer service: one job archives, and another has models fitted and publishes them."""

import asyncio
import logging
from contextlib import suppress

import msgspec
from fastapi import FastAPI
from filelock import FileLock, Timeout

from watchnext.archive.archive import Archive
from watchnext.errors import Unavailable, WatchnextError
from watchnext.fields import as_rfc3339, now_ms
from watchnext.log.opening import LogConnection
from watchnext.models.shelved import ShelvedModels
from watchnext.running import Job, first_to_end
from watchnext.settings import Settings
from watchnext.shelf import open_shelf
from watchnext.store.control import Control
from watchnext.store.redis import RedisStore
from watchnext_trainer.archiving import archive_log, scrub_models
from watchnext_trainer.fitting import fit_apart
from watchnext_trainer.outcome import LAST_OUTCOME, Outcome, fingerprint, read_last_outcome

POLL_SECONDS = 0.2

logger = logging.getLogger(__name__)


class TrainerService:
    def __init__(self, settings: Settings, connection: LogConnection) -> None:
        self._settings, self._connection = settings, connection
        self._control = Control(RedisStore(settings.redis_url(), settings.namespace, timeout_seconds=2))
        self._archive = Archive(open_shelf(settings, "archive"))
        self._models = ShelvedModels(open_shelf(settings, "models"))
        self._writing = asyncio.Lock()
        self._answered = 0
        self._stage: str | None = None
        self._last: Outcome | None = None

    def mount(self, app: FastAPI) -> None:
        """It has no routes of its own."""

    async def require_ready(self) -> None:
        await self._connection.log.ends()

    def jobs(self) -> list[Job]:
        return [self._lead()]

    async def _lead(self) -> None:
        """A second trainer stands by until the first one's lock is free."""
        self._settings.data.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._settings.data / "trainer.lock")
        while not lock.is_locked:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                await asyncio.sleep(1)
        self._last = read_last_outcome(self._models.shelf)
        await self._connection.wait()
        await first_to_end(self._keep_training(), self._keep_archiving(), self._keep_reporting())

    async def _archive_now(self) -> None:
        async with self._writing:
            await archive_log(self._connection.log, self._archive)
            await asyncio.to_thread(scrub_models, self._archive, self._models)
            await asyncio.to_thread(self._models.tidy, LAST_OUTCOME)

    async def _keep_archiving(self) -> None:
        while True:
            problem = None
            try:
                await self._archive_now()
            except (WatchnextError, OSError) as error:
                logger.warning("Archiving failed: %s", problem := str(error))
            with suppress(Unavailable):
                self._control.report("archiving", problem)
            await asyncio.sleep(
                min(self._settings.archive_every, 5) if problem else self._settings.archive_every
            )

    def _report(self) -> None:
        last = self._last and {
            "outcome": self._last.outcome,
            "message": self._last.message,
            "version": self._last.version,
            "at": as_rfc3339(self._last.at_ms),
        }
        problem = self._last.message if self._last and self._last.outcome == "failed" else None
        with suppress(Unavailable):
            self._control.report("training", problem, answered=self._answered, stage=self._stage, last=last)

    async def _keep_reporting(self) -> None:
        while True:
            self._report()
            await asyncio.sleep(1)

    async def _keep_training(self) -> None:
        with suppress(Unavailable):
            report = self._control.report_of("training")
            self._answered = report.details.get("answered", 0) if report else 0
        period_ms = self._settings.train_every * 1000
        due_ms = (self._last.at_ms if self._last else now_ms()) + period_ms
        while True:
            requested = self._answered
            with suppress(Unavailable):
                requested = self._control.count("train_requests")
            self._answered = min(self._answered, requested)  # Redis may have forgotten
            if requested > self._answered or now_ms() >= due_ms:
                self._last = await self._train()
                self._answered, self._stage, due_ms = requested, None, now_ms() + period_ms
                self._report()
            await asyncio.sleep(POLL_SECONDS)

    async def _train(self) -> Outcome:
        try:
            self._stage = "archiving"
            await self._archive_now()
            inputs = await asyncio.to_thread(fingerprint, self._archive, self._settings)
            if (
                self._last
                and self._last.inputs == inputs
                and await asyncio.to_thread(self._models.intact_current)
            ):
                return Outcome("skipped", "Nothing is new since the last training.", inputs=inputs)
            async with fit_apart(self._settings, self._note_stage) as (outcome, staged), self._writing:
                outcome.inputs = inputs if outcome.outcome != "failed" else ""
                await asyncio.to_thread(self._keep, outcome, staged)
        except (WatchnextError, OSError) as error:
            outcome = Outcome("failed", f"Training failed: {error}")
        logger.log(logging.WARNING if outcome.outcome == "failed" else logging.INFO, "%s", outcome.message)
        return outcome

    def _note_stage(self, stage: str) -> None:
        self._stage = stage

    def _keep(self, outcome: Outcome, staged: ShelvedModels) -> None:
        if outcome.version:
            card = staged.card(outcome.version)
            self._models.save(card, staged.parts(card))
            scrub_models(self._archive, self._models)  # of viewers erased during the fit
            self._models.publish(outcome.version)
        self._models.shelf.write(LAST_OUTCOME, msgspec.json.encode(outcome))
