"""The funnel, kept in step with Redis and with the published model."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from watchnext.errors import Unavailable, WatchnextError
from watchnext.funnel.funnel import Funnel
from watchnext.funnel.request import ListRequest
from watchnext.funnel.warming import warm_up
from watchnext.grouping import Grouping
from watchnext.log.opening import LogConnection
from watchnext.models.model import Model
from watchnext.models.shelved import ShelvedModels
from watchnext.settings import Settings
from watchnext.shelf import open_shelf
from watchnext.store.base import Replaced
from watchnext.store.mirror import Mirror
from watchnext.store.readiness import Readiness
from watchnext.store.redis import RedisStore
from watchnext.store.viewers import Viewer

FOLLOW_SECONDS, MODEL_SECONDS = 0.1, 0.25
VIEWERS_AT_ONCE = 32
BUCKET_SECONDS = 2  # each look is a paid request

logger = logging.getLogger(__name__)
Result = TypeVar("Result")


class Engine:
    def __init__(self, settings: Settings, connection: LogConnection) -> None:
        self.store = RedisStore(settings.redis_url(), settings.namespace, timeout_seconds=1)
        self.models = ShelvedModels(open_shelf(settings, "models"))
        self.model: Model | None = None
        self.model_problem: str | None = None
        self._settings = settings
        self._readiness = Readiness(self.store, connection)
        self._funnel: Funnel | None = None
        self._readings = Grouping(self._read_viewers, VIEWERS_AT_ONCE)
        self._warm = False
        self._loaded = ""

    async def with_funnel(self, work: Callable[[Funnel], Result]) -> Result:
        """Run `work` on a funnel of the current epoch. It may run twice, so it must only read."""
        try:
            return work(await self._current_funnel())
        except Replaced:
            return work(await self._current_funnel())

    async def with_viewer(self, asked: ListRequest, work: Callable[[Funnel, Viewer], Result]) -> Result:
        """As `with_funnel`. Requests that arrive together share the round trip that reads their viewers."""
        funnel, viewer = await self._readings.ask(asked)
        if funnel.mirror.epoch == self.store.epoch:
            with suppress(Replaced):
                return work(funnel, viewer)
        return await self.with_funnel(lambda funnel: work(funnel, funnel.read_viewer(asked.user_id)))

    async def _read_viewers(self, requests: list[ListRequest]) -> list[tuple[Funnel, Viewer]]:
        def read(funnel: Funnel) -> list[tuple[Funnel, Viewer]]:
            viewers = funnel.read_viewers(
                [one.user_id for one in requests], [one.video_id for one in requests]
            )
            return [(funnel, viewer) for viewer in viewers]

        return await self.with_funnel(read)

    async def _current_funnel(self) -> Funnel:
        if not self._warm:
            raise Unavailable("Starting. The first start compiles the kernels, which takes up to a minute.")
        await self._readiness.require()
        if not self._funnel or self._funnel.mirror.epoch != self.store.epoch:
            self._funnel = Funnel(Mirror(self.store), self._settings)
        if self._funnel.model is not self.model:
            self._funnel.use(self.model)
        return self._funnel

    async def catch_up(self) -> None:
        await self.with_funnel(Funnel.catch_up)

    async def follow_store(self) -> None:
        """So that the first request after a quiet spell finds little to catch up on."""
        while True:
            with suppress(Unavailable):
                await self.catch_up()
            await asyncio.sleep(FOLLOW_SECONDS)

    async def follow_models(self) -> None:
        await asyncio.to_thread(warm_up, self._settings)
        while True:
            try:
                await asyncio.to_thread(self._pick_up_model)
                self.model_problem = None
            except (WatchnextError, OSError) as error:
                if not self.model_problem:
                    logger.warning("%s", error)
                self.model_problem, self._warm = str(error), True
                await asyncio.sleep(2)
            self._warm = True
            await asyncio.sleep(BUCKET_SECONDS if self._settings.s3 else MODEL_SECONDS)

    def _pick_up_model(self) -> None:
        """A version's file also changes when an erased viewer is taken out of it."""
        version = self.models.current()
        if version and (card := self.models.card(version)).arrays_name != self._loaded:
            model = self.models.load(card)
            warm_up(self._settings, model)
            self.model, self._loaded = model, card.arrays_name
            logger.info("Serving model %s.", version)
