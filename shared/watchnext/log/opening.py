"""Opening the log that the settings name."""

import asyncio
import logging

from watchnext.errors import Unavailable
from watchnext.log.base import Log
from watchnext.log.embedded import EmbeddedLog
from watchnext.settings import Settings

logger = logging.getLogger(__name__)


def make_log(settings: Settings) -> Log:
    if not settings.kafka:
        return EmbeddedLog(settings.data / "log.sqlite")
    from watchnext.log.kafka import KafkaLog  # aiokafka is slow to import

    return KafkaLog(settings)


class LogConnection:
    """Lets a service start, and say what it waits for, while the broker is not up yet."""

    def __init__(self, settings: Settings) -> None:
        self._log = make_log(settings)
        self._started = asyncio.Event()
        self._cause = "Connecting to the log."

    @property
    def log(self) -> Log:
        if not self._started.is_set():
            raise Unavailable(self._cause)
        return self._log

    async def wait(self) -> Log:
        await self._started.wait()
        return self._log

    async def keep_open(self) -> None:
        while not self._started.is_set():
            try:
                await self._log.start()
                self._started.set()
            except Unavailable as error:
                if self._cause != str(error):
                    logger.warning("%s Trying again.", error)
                self._cause = str(error)
                await asyncio.sleep(1)
        try:
            await asyncio.Future()
        finally:
            await self._log.stop()
