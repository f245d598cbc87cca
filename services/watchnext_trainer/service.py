"""The trainer service: one job archives, and another has models fitted and publishes them."""

import asyncio
import logging
import time
from contextlib import suppress

import msgspec
from fastapi import FastAPI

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
from watchnext_trainer.archiving import archive_log, expire_idle, scrub_models
from watchnext_trainer.fitting import clear_staging, fit_apart
from watchnext_trainer.leading import LeadersShelf, keep_leading, open_lead
from watchnext_trainer.outcome import LAST_OUTCOME, Outcome, fingerprint, read_last_outcome

POLL_SECONDS = 0.2
STALLED_PASS_SECONDS = 600
LONGEST_EXPIRY_PERIOD_SECONDS = 3600

logger = logging.getLogger(__name__)


class TrainerService:
    def __init__(self, settings: Settings, connection: LogConnection) -> None:
        self._settings, self._connection = settings, connection
        self._control = Control(RedisStore(settings.redis_url(), settings.namespace, timeout_seconds=2))
        self._archive = Archive(open_shelf(settings, "archive"))
        self._lead = open_lead(settings)
        self._models = ShelvedModels(LeadersShelf(open_shelf(settings, "models"), self._lead))
        self._archiving_problem: str | None = None
        self._archived_at = self._expire_at = time.monotonic()
        self._writing = asyncio.Lock()
        self._answered = 0
        self._stage: str | None = None
        self._last: Outcome | None = None

    def mount(self, app: FastAPI) -> None:
        """It has no routes of its own."""

    async def require_ready(self) -> None:
        await self._connection.log.ends()

    def jobs(self) -> list[Job]:
        return [self._lead_or_stand_by()]

    async def _lead_or_stand_by(self) -> None:
        await self._connection.wait()
        try:
            while True:
                await self._take_lead()
                clear_staging(self._settings)
                self._archived_at = time.monotonic()
                duties = self._keep_training(), self._keep_archiving(), self._keep_reporting()
                await first_to_end(*duties, keep_leading(self._lead))
                logger.warning("Another trainer has taken over. Standing by.")
        finally:
            with suppress(Unavailable):
                self._lead.give_up()

    async def _take_lead(self) -> None:
        while True:
            try:
                self._last = await asyncio.to_thread(read_last_outcome, self._models.shelf)
                if await asyncio.to_thread(self._lead.take):
                    return
            except (Unavailable, OSError) as error:
                self._note_archiving(str(error))
                with suppress(Unavailable):
                    self._control.report("archiving", self._archiving_problem)
            await asyncio.sleep(1)

    def _note_archiving(self, problem: str | None) -> None:
        if problem and not self._archiving_problem:
            logger.warning("Archiving failed: %s", problem)
        self._archiving_problem, self._archived_at = problem, time.monotonic()

    async def _archive_now(self) -> None:
        async with self._writing:
            await archive_log(self._connection.log, self._archive)
            await asyncio.to_thread(scrub_models, self._archive, self._models)
            await asyncio.to_thread(self._models.tidy, LAST_OUTCOME)

    async def _keep_archiving(self) -> None:
        while True:
            try:
                await self._archive_now()
                await self._expire_when_due()
                self._note_archiving(None)
            except (WatchnextError, OSError) as error:
                self._note_archiving(str(error) or "The log gave no records in time.")
            period = self._settings.archive_every
            await asyncio.sleep(min(period, 5) if self._archiving_problem else period)

    async def _expire_when_due(self) -> None:
        if (retention := self._settings.retention) and time.monotonic() >= self._expire_at:
            await expire_idle(self._connection.log, self._archive, now_ms() - round(retention * 1000))
            self._expire_at = time.monotonic() + min(retention / 10, LONGEST_EXPIRY_PERIOD_SECONDS)
            await self._archive_now()

    def _report(self) -> None:
        last = self._last and {
            "outcome": self._last.outcome,
            "message": self._last.message,
            "version": self._last.version,
            "at": as_rfc3339(self._last.at_ms),
        }
        problem = self._last.message if self._last and self._last.outcome == "failed" else None
        pass_seconds = time.monotonic() - self._archived_at - self._settings.archive_every
        stall = f"One pass has run for {pass_seconds:.0f} s." if pass_seconds > STALLED_PASS_SECONDS else None
        with suppress(Unavailable):
            self._control.report("archiving", stall or self._archiving_problem)
            self._control.report("training", problem, answered=self._answered, stage=self._stage, last=last)

    async def _keep_reporting(self) -> None:
        while True:
            self._report()
            await asyncio.sleep(1)

    async def _keep_training(self) -> None:
        with suppress(Unavailable):
            report = self._control.report_of("training")
            self._answered = report.details.get("answered", 0) if report else 0
        self._stage = None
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
            served = await asyncio.to_thread(self._models.intact_current)
            if served and self._last and self._last.inputs == inputs:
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
