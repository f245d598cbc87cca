"""The routes that change things. Each replies only once its change is durable."""

import asyncio

from fastapi import FastAPI, Request, Response
from prometheus_client import Counter

from watchnext.catalog import VIDEOS, Video
from watchnext.events import Event, SentEvent, parse_events
from watchnext.fields import BadRows, Id, TooLarge, now_ms, parse_rows
from watchnext.log.opening import LogConnection
from watchnext.log.records import Erasure
from watchnext.profiles import PROFILES, Profile, digest
from watchnext.running import Job
from watchnext.settings import Settings
from watchnext.store.mirror import Mirror
from watchnext.store.readiness import Readiness
from watchnext.store.redis import RedisStore
from watchnext.web.access import Access
from watchnext.web.bodies import (
    Strict,
    documented_body,
    documented_query,
    read_body,
    read_json,
    read_query,
    reply,
)
from watchnext.web.errors import Refusal
from watchnext_ingest.merging import events_of
from watchnext_ingest.publishing import Publisher

MAX_BROWSER_EVENTS = 200
ACCEPTED = Counter("watchnext_accepted", "Rows made durable", ["kind"])
ACCEPTED_EVENTS = ACCEPTED.labels("events")


class OneVideo(Strict):
    video_id: Id


class OneViewer(Strict):
    user_id: Id


class Merge(Strict):
    from_user_id: Id
    user_id: Id


class Ingest:
    def __init__(self, settings: Settings, connection: LogConnection) -> None:
        self._access = Access(settings.key(), settings.namespace)
        self._connection = connection
        self._store = RedisStore(settings.redis_url(), settings.namespace, timeout_seconds=1)
        self._publisher = Publisher(connection, self._store)
        self._readiness = Readiness(self._store, connection)
        self._mirror: Mirror | None = None

    def mount(self, app: FastAPI) -> None:
        for method, path, route, status, documentation in (
            ("POST", "/v1/events", self.send_events, 202, documented_body(SentEvent, batch=True)),
            ("POST", "/v1/videos", self.put_videos, 200, documented_body(Video, batch=True)),
            ("DELETE", "/v1/videos", self.delete_video, 200, documented_query(OneVideo)),
            ("POST", "/v1/users", self.put_users, 200, documented_body(Profile, batch=True)),
            ("DELETE", "/v1/users", self.erase_user, 200, documented_query(OneViewer)),
            ("POST", "/v1/users/merge", self.merge_users, 200, documented_body(Merge)),
        ):
            app.add_api_route(path, route, methods=[method], status_code=status, openapi_extra=documentation)

    def jobs(self) -> list[Job]:
        return []

    async def require_ready(self) -> None:
        await self._connection.log.ends()

    async def send_events(self, request: Request) -> Response:
        """One event, an array or NDJSON. One bad event refuses the whole request."""
        grant = self._access.admit(request)
        events = parse_events(await read_body(request), now_ms())
        if grant:
            if len(events) > MAX_BROWSER_EVENTS:
                raise TooLarge(f"A browser token may send up to {MAX_BROWSER_EVENTS} events at once.")
            for event in events:
                if event.user_id != grant.user_id:
                    raise Refusal(403, "This token may send only its own viewer's events.")
                event.from_browser = True
        await self._publish(events)
        return reply({"accepted": len(events)}, 202)

    async def _publish(self, events: list[Event]) -> None:
        await self._publisher.events(events)
        ACCEPTED_EVENTS.inc(len(events))

    async def put_videos(self, request: Request) -> Response:
        """Add or change videos. Every later list respects the change."""
        self._access.require_key(request)
        videos = parse_rows(VIDEOS, await read_body(request))
        await self._publisher.about_catalog("videos", videos)
        ACCEPTED.labels("videos").inc(len(videos))
        return reply({"accepted": len(videos)})

    async def delete_video(self, request: Request) -> Response:
        """A late event does not bring the video back; posting it does."""
        self._access.require_key(request)
        await self._publisher.about_catalog("deleted_videos", [read_query(request, OneVideo).video_id])
        return reply({"accepted": 1})

    async def put_users(self, request: Request) -> Response:
        """Add or change viewers' profiles."""
        self._access.require_key(request)
        profiles = parse_rows(PROFILES, await read_body(request))
        await self._publisher.about_viewers("profiles", [one["user_id"] for one in profiles], profiles)
        ACCEPTED.labels("users").inc(len(profiles))
        return reply({"accepted": len(profiles)})

    async def erase_user(self, request: Request) -> Response:
        """Erase a viewer. Only their events with later timestamps count from here on."""
        self._access.require_key(request)
        await self._erase(read_query(request, OneViewer).user_id, now_ms())
        return reply({"accepted": 1})

    async def _erase(self, user_id: str, time_ms: int) -> None:
        await self._publisher.about_viewers("erasures", [user_id], [Erasure(digest(user_id), time_ms)])
        while now_ms() == time_ms:  # or an event sent right after the reply would be erased too
            await asyncio.sleep(0.001)

    async def merge_users(self, request: Request) -> Response:
        """On sign-in: move a logged-out viewer's history to their account, and erase the logged-out id."""
        self._access.require_key(request)
        merge = await read_json(request, Merge)
        if merge.from_user_id == merge.user_id:
            raise BadRows.at(None, "from_user_id", "the same as user_id")
        await self._readiness.require()
        if not self._mirror or self._mirror.epoch != self._store.epoch:
            self._mirror = Mirror(self._store)
        read_ms, events = now_ms(), events_of(self._mirror, merge.from_user_id, merge.user_id)
        await self._publish(events)
        await self._erase(merge.from_user_id, read_ms)
        return reply({"accepted": len(events)})
