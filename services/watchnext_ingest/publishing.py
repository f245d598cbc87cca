"""Making changes durable, and then visible ahead of the processor."""

import logging
from collections import defaultdict
from collections.abc import Callable
from itertools import chain
from operator import attrgetter
from typing import Any

from watchnext.errors import Unavailable
from watchnext.events import Event
from watchnext.grouping import Grouping
from watchnext.log.opening import LogConnection
from watchnext.log.records import CATALOG_PARTITION, Placed, pack
from watchnext.store.base import Replaced
from watchnext.store.redis import RedisStore
from watchnext.store.videos import apply_catalog
from watchnext.store.viewers import pending_lines

REQUESTS_AT_ONCE = 200

logger = logging.getLogger(__name__)


class Publisher:
    def __init__(self, connection: LogConnection, store: RedisStore) -> None:
        self._connection, self._store = connection, store
        self._events = Grouping(self._publish_together, REQUESTS_AT_ONCE)

    async def _append(self, kind: str, by_partition: dict[int, list[Any]]) -> list[Placed]:
        packed = [(at, *one) for at, rows in by_partition.items() for one in pack(kind, rows)]
        if not packed:
            return []
        try:
            offsets = await self._connection.log.append([(at, value) for at, _, value in packed])
        except Unavailable as error:
            raise Unavailable(
                f"{error} The request may or may not be stored; sending it again is safe."
            ) from error
        return [Placed(at, offset, record) for (at, record, _), offset in zip(packed, offsets, strict=True)]

    def _in_store(self, work: Callable[[], None]) -> None:
        self._store.connect()
        try:
            work()
        except Replaced:
            self._store.connect()
            work()

    async def events(self, events: list[Event]) -> None:
        """Requests in flight together share records, since the log and Faust cost by the record."""
        await self._events.ask(sorted(events, key=attrgetter("time_ms")))

    async def _publish_together(self, requests: list[list[Event]]) -> list[None]:
        events = list(chain.from_iterable(requests))
        await self.about_viewers("events", [event.user_id for event in events], events)
        return [None] * len(requests)

    async def about_viewers(self, kind: str, user_ids: list[str], rows: list[Any]) -> None:
        log = self._connection.log
        by_partition: dict[int, list[Any]] = defaultdict(list) if log.partitions > 1 else {0: rows}
        if log.partitions > 1:
            for partition, row in zip(map(log.partition_of, user_ids), rows, strict=True):
                by_partition[partition].append(row)
        placed = await self._append(kind, by_partition)
        try:
            self._in_store(
                lambda: self._store.pend([(*one[:2], pending_lines(one.record)) for one in placed])
            )
        except Unavailable as error:  # they are durable, and take effect when the processor catches up
            logger.debug("Changes were not noted as pending: %s", error)

    async def about_catalog(self, kind: str, rows: list[Any]) -> None:
        placed = await self._append(kind, {CATALOG_PARTITION: rows})
        try:
            self._in_store(lambda: apply_catalog(self._store, placed))
        except Unavailable as error:
            raise Unavailable(f"{error} The change is stored, but lists may not respect it yet.") from error
