"""The API service, put together."""

from fastapi import FastAPI

from watchnext.log.opening import LogConnection
from watchnext.running import Job
from watchnext.settings import Settings
from watchnext.web.access import Access
from watchnext_api.console.routes import Console
from watchnext_api.engine import Engine
from watchnext_api.lists import Lists
from watchnext_api.operating import Operating
from watchnext_api.reporting import Reporting


class Api:
    def __init__(self, settings: Settings, connection: LogConnection) -> None:
        access = Access(settings.key(), settings.namespace)
        self._engine = Engine(settings, connection)
        self._lists = Lists(settings, access, self._engine)
        self._operating = Operating(settings, connection, access, self._engine)
        self._reporting = Reporting(settings, connection, access)
        self._console = Console(settings, access, self._engine)

    def mount(self, app: FastAPI) -> None:
        self._lists.mount(app)
        self._operating.mount(app)
        self._reporting.mount(app)
        self._console.mount(app)

    async def require_ready(self) -> None:
        await self._engine.catch_up()

    def jobs(self) -> list[Job]:
        return [self._engine.follow_models(), self._engine.follow_store(), self._operating.status.watch()]
