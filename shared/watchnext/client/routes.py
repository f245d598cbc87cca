"""Every route, written once for both clients."""

import time
from collections.abc import Callable, Coroutine, Iterable, Mapping
from functools import wraps
from types import MethodType
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Unpack, overload

import httpx

from watchnext.client.bodies import BATCH_ROWS, as_line, batched
from watchnext.client.exchange import Refused, Result, Service, Steps
from watchnext.client.progress import Progress
from watchnext.client.types import Id, Ids, Labels, ListOptions, Row, Rows
from watchnext.errors import Unavailable, WatchnextError
from watchnext.replies import Neighbors, Token, VideoList

if TYPE_CHECKING:
    from watchnext.client.clients import AsyncClient, Client

Arguments = ParamSpec("Arguments")

WHOLE_HISTORY_ROUTES, WHOLE_HISTORY_PATIENCE = {"/v1/export", "/v1/report"}, 100  # times the usual wait
INGEST_ROUTES = {"/v1/events", "/v1/videos", "/v1/users", "/v1/users/merge"}
SEVERAL_VALUES = {"exclude", "category", "channel", "language", "audience", "audiences", "groups", "history"}


class operation(Generic[Arguments, Result]):
    """Turns a generator of steps into a plain method on `Client` and a coroutine on `AsyncClient`."""

    def __init__(self, steps: Callable[Concatenate[Any, Arguments], Steps[Result]]) -> None:
        @wraps(steps)
        def method(client: Any, *args: Any, **kwargs: Any) -> Any:
            return client._carry_out(steps(client, *args, **kwargs))

        self._method = method

    @overload
    def __get__(self, client: "Client", owner: type) -> Callable[Arguments, Result]: ...
    @overload
    def __get__(
        self, client: "AsyncClient", owner: type
    ) -> Callable[Arguments, Coroutine[Any, Any, Result]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        return self._method if client is None else MethodType(self._method, client)


class Routes:
    def __init__(
        self,
        url: str,
        key: str,
        ingest_url: str | None = None,
        *,
        timeout_seconds: float = 30,
        retry_seconds: float = 30,
        batch_rows: int = BATCH_ROWS,
    ) -> None:
        if not (key and key.isascii() and key.isprintable() and key == key.strip()):
            raise WatchnextError("The key must be printable ASCII, with no space or line end around it.")
        self._api = Service(_checked_url(url), retry_seconds)
        self._ingest = Service(_checked_url(ingest_url), retry_seconds) if ingest_url else self._api
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self._timeout = httpx.Timeout(timeout_seconds, connect=min(timeout_seconds, 5))
        self._batch_rows = batch_rows

    @operation
    def request(
        self,
        method: str,
        route: str,
        *,
        params: Mapping[str, Any] | None = None,
        json: Any = None,
        content: bytes | None = None,
    ) -> Steps[Any]:
        """Call any route, with retries, and return its JSON. `content` is JSON or NDJSON, sent as it is."""
        return self._call(method, route, params=params, json=json, content=content)

    @operation
    def send_events(self, events: Rows) -> Steps[int]:
        """Send one event or any number, in order, and return how many. They are durable on return."""
        return self._send("/v1/events", map(_stamped, _rows(events)))

    @operation
    def put_videos(self, videos: Rows) -> Steps[int]:
        """Add or change videos. A field that is left out keeps its value, and None clears it."""
        return self._send("/v1/videos", _rows(videos))

    @operation
    def get_video(self, video_id: Id) -> Steps[dict[str, Any]]:
        """What the catalogue holds about a video."""
        return self._call("GET", "/v1/videos", params={"video_id": video_id})

    @operation
    def delete_video(self, video_id: Id) -> Steps[None]:
        yield from self._call("DELETE", "/v1/videos", params={"video_id": video_id})

    @operation
    def put_users(self, users: Rows) -> Steps[int]:
        """Add or change viewers' profiles. A field that is left out keeps its value, and None clears it."""
        return self._send("/v1/users", _rows(users))

    @operation
    def erase_user(self, user_id: Id) -> Steps[None]:
        yield from self._call("DELETE", "/v1/users", params={"user_id": user_id})

    @operation
    def merge_users(self, from_user_id: Id, user_id: Id) -> Steps[None]:
        """Give a logged-out viewer's history to the account that they signed in to."""
        body = {"from_user_id": from_user_id, "user_id": user_id}
        yield from self._call("POST", "/v1/users/merge", json=body)

    @operation
    def playlist(
        self,
        user_id: Id | None = None,
        video_id: Id | None = None,
        history: Ids | None = None,
        **options: Unpack[ListOptions],
    ) -> Steps[VideoList]:
        """What to autoplay next. `video_id` is playing now; `history` is ids, oldest first."""
        body = _given(user_id=user_id, video_id=video_id, history=history, **options)
        return self._call("POST", "/v1/playlist", json=body)

    @operation
    def home(self, user_id: Id | None = None, **options: Unpack[ListOptions]) -> Steps[VideoList]:
        return self._call("POST", "/v1/home", json=_given(user_id=user_id, **options))

    @operation
    def related(self, video_id: Id, **options: Unpack[ListOptions]) -> Steps[VideoList]:
        return self._call("GET", "/v1/related", params=_given(video_id=video_id, **options))

    @operation
    def trending(self, **options: Unpack[ListOptions]) -> Steps[VideoList]:
        return self._call("GET", "/v1/trending", params=_given(**options))

    @operation
    def continue_watching(self, user_id: Id, **options: Unpack[ListOptions]) -> Steps[VideoList]:
        return self._call("GET", "/v1/continue", params=_given(user_id=user_id, **options))

    @operation
    def neighbors(self, video_id: Id, count: int | None = None) -> Steps[Neighbors]:
        return self._call("GET", "/v1/neighbors", params=_given(video_id=video_id, count=count))

    @operation
    def mint_token(
        self, user_id: Id, audiences: Labels | None = None, expires_in_seconds: int | None = None
    ) -> Steps[Token]:
        """A token for one viewer's browser, which can send only their events and read only their lists."""
        body = _given(user_id=user_id, audiences=audiences, expires_in_seconds=expires_in_seconds)
        return self._call("POST", "/v1/tokens", json=body)

    @operation
    def train(self) -> Steps[dict[str, Any]]:
        """Ask for training now, without waiting for it."""
        return self._call("POST", "/v1/train")

    @operation
    def rebuild(self) -> Steps[Any]:
        """Ask for Redis to be filled again from the stored events, without waiting for it."""
        return self._call("POST", "/v1/rebuild")

    @operation
    def export(self, kind: str) -> Steps[bytes]:
        """All stored `events` as Parquet, or `videos` or `users` as NDJSON."""
        return self._call("GET", "/v1/export", params={"kind": kind})

    @operation
    def report(self) -> Steps[dict[str, Any]]:
        """Play-through, watch time and bounces for each list and model version."""
        return self._call("GET", "/v1/report")

    @operation
    def status(self) -> Steps[dict[str, Any]]:
        return self._call("GET", "/v1/status")

    @operation
    def wait_until_applied(
        self, stall_seconds: float = 120, on_lag: Callable[[int], object] | None = None
    ) -> Steps[dict[str, Any]]:
        """Return the status once all that was accepted so far has taken effect. A stall is `Unavailable`."""
        last_lag, progress = None, Progress()
        started = fell_at = time.monotonic()
        while not progress.is_complete(status := (yield from self._call("GET", "/v1/status"))):
            now, lag = time.monotonic(), status["lag"]
            if last_lag is not None and lag is not None and lag < last_lag:
                fell_at = now
            if now - fell_at > stall_seconds:
                raise Unavailable(
                    f"The lag is {lag} and has not fallen for {stall_seconds:g} seconds. What was accepted "
                    "is safe, and is applied once the processor works: `watchnext status` shows its health."
                )
            if on_lag and lag is not None:
                on_lag(lag)
            last_lag = lag
            yield min(0.01 + (now - started) / 50, 0.5)
        return status

    def _call(
        self,
        method: str,
        route: str,
        *,
        params: Mapping[str, Any] | None = None,
        json: Any = None,
        content: bytes | None = None,
    ) -> Steps[Any]:
        service = self._ingest if method.upper() != "GET" and route in INGEST_ROUTES else self._api
        timeout = self._timeout.as_dict()
        if route in WHOLE_HISTORY_ROUTES:
            timeout["read"] = (timeout["read"] or 0) * WHOLE_HISTORY_PATIENCE
        request = httpx.Request(
            method,
            service.url + route,
            params=params or None,
            content=content if json is None else as_line(json, "The request"),
            headers=self._headers,
            extensions={"timeout": timeout},
        )
        return service.exchange(request)

    def _send(self, route: str, rows: Iterable[Row]) -> Steps[int]:
        sent = 0
        lines = (as_line(row, f"row {number}") for number, row in enumerate(rows))
        for batch in batched(lines, self._batch_rows):
            try:
                yield from self._call("POST", route, content=batch.body)
            except Refused as refusal:
                raise _after(sent, refusal) from None
            sent += batch.rows
        return sent


def _checked_url(url: str) -> str:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or parsed.userinfo or parsed.query:
        raise WatchnextError("Write watchnext's address as a plain URL, such as http://127.0.0.1:8000.")
    return url.rstrip("/")


def _rows(rows: Rows) -> Iterable[Row]:
    return [rows] if isinstance(rows, Mapping) else rows


def _stamped(event: Row) -> Row:
    """Without a time of its own, an event that is sent twice would get two."""
    if event.get("timestamp") is not None:
        return event
    return {**event, "timestamp": time.time_ns() // 1_000_000}


def _several(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _given(**values: Any) -> dict[str, Any]:
    return {
        name: _several(value) if name in SEVERAL_VALUES else value
        for name, value in values.items()
        if value is not None
    }


def _after(sent: int, refusal: Refused) -> Refused:
    """The refusal of a later batch, with rows counted from the start of what the caller gave."""
    if not sent:
        return refusal
    problems = [
        problem if problem["row"] is None else {**problem, "row": problem["row"] + sent}
        for problem in refusal.problems
    ]
    message = f"The first {sent} rows were accepted. Counting from there, {refusal}"
    return Refused(message, refusal.status, problems)
