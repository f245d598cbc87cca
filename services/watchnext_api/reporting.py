"""The route that says whether the lists help."""

import asyncio

from fastapi import FastAPI, Request, Response
from pydantic import Field

from watchnext.fields import LAST_MS, TimeMs
from watchnext.log.opening import LogConnection
from watchnext.settings import Settings
from watchnext.shelf import open_shelf
from watchnext.web.access import Access
from watchnext.web.bodies import Strict, documented_query, read_query, reply


class ReportRequest(Strict):
    since: TimeMs = Field(0, description="Only events from this time on.")
    until: TimeMs = Field(LAST_MS, description="Only events before this time.")


class Reporting:
    def __init__(self, settings: Settings, connection: LogConnection, access: Access) -> None:
        self._settings, self._connection, self._access = settings, connection, access
        self._one_at_a_time = asyncio.Lock()  # each holds the site's whole history in memory

    def mount(self, app: FastAPI) -> None:
        app.add_api_route("/v1/report", self.report, openapi_extra=documented_query(ReportRequest))

    async def report(self, request: Request) -> Response:
        """Play-through, watch time and bounces for each list and model version, and the experiment's result."""
        # Imported here because polars is large, and serving lists does not need it.
        from watchnext.archive.archive import Archive
        from watchnext.archive.history import read_history
        from watchnext.archive.report import report

        self._access.require_key(request)
        asked, archive = read_query(request, ReportRequest), Archive(open_shelf(self._settings, "archive"))
        async with self._one_at_a_time:
            history = await read_history(archive, self._connection.log)
            return reply(await asyncio.to_thread(report, history, self._settings, asked.since, asked.until))
