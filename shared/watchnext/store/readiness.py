"""Whether the store holds everything that was acknowledged before it restarted or was rebuilt."""

from watchnext.errors import Unavailable
from watchnext.log.base import Offsets
from watchnext.log.opening import LogConnection
from watchnext.processing.processor import read_offsets
from watchnext.store import keys
from watchnext.store.base import Write
from watchnext.store.redis import RedisStore


class Readiness:
    """Until then a list could hold a video that was taken down, so none is served."""

    def __init__(self, store: RedisStore, connection: LogConnection) -> None:
        self._store, self._connection = store, connection
        self._ready_in = self._target_in = b"never"
        self._target: Offsets = {}

    async def require(self) -> None:
        store = self._store
        store.connect()
        if self._ready_in == (epoch := store.epoch):
            return
        if store.get([keys.READY]) != [epoch]:
            log = self._connection.log
            if self._target_in != epoch:
                self._target, self._target_in = await log.ends(), epoch
            applied = read_offsets(store, range(log.partitions))
            if behind := sum(max(end - applied[partition], 0) for partition, end in self._target.items()):
                raise Unavailable(f"Redis is catching up with the log: {behind} records to go.")
            if store.epoch != epoch or not store.commit(Write(values={keys.READY: epoch})):
                raise Unavailable("Redis has restarted or is being rebuilt.")
        self._ready_in = epoch
