"""Requests that are in flight together share one call to the log or the store."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

# Turns of the event loop, in which requests that have arrived get this far. When idle they take microseconds.
GATHERING_TURNS = 4

Asked = TypeVar("Asked")
Result = TypeVar("Result")


class Grouping(Generic[Asked, Result]):
    """No timer waits for company: a group is whatever has come, or came while the one before was at work."""

    def __init__(self, work: Callable[[list[Asked]], Awaitable[Sequence[Result]]], most: int) -> None:
        self._work, self._most = work, most
        self._waiting: list[tuple[Asked, asyncio.Future[Result]]] = []
        self._working: asyncio.Task[None] | None = None

    def ask(self, asked: Asked) -> asyncio.Future[Result]:
        """The work is done even if the asker is cancelled. A failure goes to all who are waiting."""
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[Result] = loop.create_future()
        self._waiting.append((asked, answer))
        self._working = self._working or loop.create_task(self._work_off())
        return answer

    async def finish(self) -> None:
        if self._working:
            await self._working

    async def _work_off(self) -> None:
        for _ in range(GATHERING_TURNS):
            await asyncio.sleep(0)
        while group := self._waiting[: self._most]:
            del self._waiting[: self._most]
            try:
                results = await self._work([asked for asked, _ in group])
            except Exception as error:
                group, self._waiting = group + self._waiting, []  # or each would wait out a timeout in turn
                for _, answer in group:
                    if not answer.cancelled():
                        answer.set_exception(error)
            else:
                for (_, answer), result in zip(group, results, strict=True):
                    if not answer.cancelled():
                        answer.set_result(result)
        self._working = None
