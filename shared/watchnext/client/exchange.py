"""One request with its retries, written as steps that a sync or an async client carries out."""

import random
import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx

from watchnext.errors import Unavailable, WatchnextError

Result = TypeVar("Result")
# A step is a request to send, answered by its response or its failure, or a number of seconds to sleep.
Steps = Generator[httpx.Request | float, httpx.Response | httpx.RequestError | None, Result]

PASSING_STATUSES = {429, 502, 503, 504}
FIRST_PAUSE_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 2.0
FIRST_CONTACT_SECONDS = 1.0


class Refused(WatchnextError):
    """The system said no, and would again. Each of `problems` has `row`, `field` and `cause`."""

    def __init__(self, message: str, status: int, problems: list[dict[str, Any]]) -> None:
        super().__init__(message)
        self.status = status
        self.problems = problems


@dataclass
class Service:
    url: str
    retry_seconds: float
    has_answered: bool = False

    def exchange(self, request: httpx.Request) -> Steps[Any]:
        """The reply's JSON. Every route is idempotent, so a request whose fate is unknown is sent again."""
        pause = FIRST_PAUSE_SECONDS
        failing_since = None
        while True:
            outcome = yield request
            patience = self.retry_seconds
            if isinstance(outcome, httpx.Response):
                self.has_answered = True
                if outcome.status_code not in PASSING_STATUSES:
                    return self._reply(outcome)
                failure = f"{self.url} is not ready: {_complaint(outcome)[0]}"
            elif isinstance(outcome, httpx.ConnectError | httpx.ConnectTimeout):
                failure = f"Cannot connect to {self.url} ({_cause(outcome)}): is `watchnext serve` running?"
                if not self.has_answered:  # more likely a wrong address than a restart
                    patience = min(patience, FIRST_CONTACT_SECONDS)
            else:
                failure = f"{self.url} did not answer ({_cause(outcome)})."
            failing_since = failing_since or time.monotonic()
            if time.monotonic() - failing_since + pause > patience:
                raise Unavailable(failure)
            yield pause * random.uniform(0.5, 1)
            pause = min(pause * 2, LONGEST_PAUSE_SECONDS)

    def _reply(self, response: httpx.Response) -> Any:
        if not response.is_success:
            message, problems = _complaint(response)
            if response.status_code == 401:
                message = f"{self.url} refused the key: {message}"
            raise Refused(message, response.status_code, problems)
        if response.headers.get("content-type") == "application/octet-stream":
            return response.content
        try:
            return response.json() if response.content else None
        except ValueError:
            raise WatchnextError(f"{self.url} did not answer in JSON: is that watchnext's address?") from None


def _cause(error: object) -> str:
    return str(error) or type(error).__name__


def _complaint(response: httpx.Response) -> tuple[str, list[dict[str, Any]]]:
    try:
        reply = response.json()
        return str(reply["error"]), reply.get("problems") or []
    except (ValueError, KeyError, TypeError):  # a proxy's page, or another program on that port
        return f"HTTP {response.status_code} {response.reason_phrase} from {response.url.path}", []
