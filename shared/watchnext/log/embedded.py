"""The log as a SQLite table, for one machine."""

import asyncio
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from watchnext.errors import Unavailable, WatchnextError
from watchnext.fields import now_ms
from watchnext.grouping import Grouping
from watchnext.log.base import Batch, Bounds, Offsets, Trimmed
from watchnext.log.records import Entry

FORMAT = 1
SCHEMA = """
CREATE TABLE records (position INTEGER PRIMARY KEY, time_ms INTEGER NOT NULL, value BLOB NOT NULL);
CREATE TABLE dead_letters (position INTEGER PRIMARY KEY, reason TEXT NOT NULL, value BLOB NOT NULL);
CREATE TABLE about (identity TEXT NOT NULL, start INTEGER NOT NULL);
"""
BOUNDS = "SELECT start, coalesce((SELECT max(position) + 1 FROM records), start) FROM about"

Result = TypeVar("Result")


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise Unavailable(f"The embedded log cannot be used: {error}.") from error


@contextmanager
def _transaction(database: sqlite3.Connection, mode: str) -> Iterator[None]:
    with _reachable(), database:
        database.execute(f"BEGIN {mode}")
        yield


class EmbeddedLog:
    partitions = 1

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer_thread = ThreadPoolExecutor(1, "log-writer")
        self._appends = Grouping(self._append_all, most=1000)
        self._wal_holds_trimmed = True  # and so, perhaps, erased ids

    async def start(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Switching a new file to WAL ignores the busy timeout, so processes take turns.
        with FileLock(self._path.with_suffix(".lock"), mode=0o600), _reachable():
            self._writer, self._reader = self._connect(), self._connect()
            (found,) = self._writer.execute("PRAGMA user_version").fetchone()
            if not found:
                about = f"INSERT INTO about VALUES ('embedded {secrets.token_hex(8)}', 0);"
                self._writer.executescript(f"BEGIN; {SCHEMA} {about} PRAGMA user_version={FORMAT}; COMMIT;")
            elif found != FORMAT:
                raise WatchnextError(f"{self._path} has format {found}. Upgrade watchnext to open it.")
            (self.identity,) = self._reader.execute("SELECT identity FROM about").fetchone()

    def _connect(self, patience_seconds: float = 4) -> sqlite3.Connection:
        database = sqlite3.connect(
            self._path, timeout=patience_seconds, isolation_level=None, check_same_thread=False
        )
        database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON;")
        return database

    async def stop(self) -> None:
        await self._appends.finish()
        self._writer_thread.shutdown()
        self._writer.close()
        self._reader.close()

    def partition_of(self, user_id: str) -> int:
        return 0

    async def append(self, values: list[tuple[int, bytes]]) -> list[int]:
        return await self._appends.ask([value for _, value in values])

    async def _append_all(self, group: list[list[bytes]]) -> list[list[int]]:
        """Requests that arrive during one sync share the next."""
        first = await self._write(self._insert, [value for values in group for value in values])
        return [list(range(*span)) for span in pairwise(accumulate(map(len, group), initial=first))]

    async def _write(self, work: Callable[..., Result], *arguments: object) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._writer_thread, work, *arguments)

    def _insert(self, values: list[bytes]) -> int:
        with _transaction(self._writer, "IMMEDIATE"):
            _, end = self._writer.execute(BOUNDS).fetchone()
            rows = [(end + step, now_ms(), value) for step, value in enumerate(values)]
            self._writer.executemany("INSERT INTO records VALUES (?, ?, ?)", rows)
        return end

    async def bounds(self) -> Bounds:
        with _reachable():
            ((start, end),) = self._reader.execute(BOUNDS).fetchall()
        return Bounds({0: start}, {0: end})

    async def ends(self) -> Offsets:
        return (await self.bounds()).ends

    async def read(self, starts: Offsets, max_bytes: int) -> Batch:
        entries, size = [], 0
        query = "SELECT 0, position, time_ms, value FROM records WHERE position >= ? ORDER BY position"
        with _transaction(self._reader, "DEFERRED"):
            if starts[0] < self._reader.execute("SELECT start FROM about").fetchone()[0]:
                raise Trimmed
            with closing(self._reader.execute(query, (starts[0],))) as rows:
                for entry in map(Entry._make, rows):
                    entries.append(entry)
                    if (size := size + len(entry.value)) >= max_bytes:
                        break
        return Batch(starts, {0: starts[0] + len(entries)}, entries)

    async def trim(self, archived: Offsets) -> None:
        await self._write(self._trim, archived[0])

    def _trim(self, archived: int) -> None:
        ((start, _),) = self._writer.execute(BOUNDS).fetchall()
        while start < archived:
            self._wal_holds_trimmed = True
            start = min(start + 500, archived)  # short steps, since ingest waits for the lock
            with _transaction(self._writer, "IMMEDIATE"):
                self._writer.execute("DELETE FROM records WHERE position < ?", (start,))
                self._writer.execute("UPDATE about SET start = max(start, ?)", (start,))
        if self._wal_holds_trimmed:
            # Ingest waits as long as this does, so a slow reader puts it off to the next pass.
            with _reachable(), closing(self._connect(patience_seconds=0.2)) as impatient:
                ((self._wal_holds_trimmed, *_),) = impatient.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    async def bury(self, entry: Entry, reason: str) -> None:
        with _reachable():
            insert = "INSERT OR IGNORE INTO dead_letters VALUES (?, ?, ?)"
            await self._write(self._writer.execute, insert, (entry.offset, reason, entry.value))
