"""Of several trainers one leads, and the rest stand by."""

import asyncio
import secrets
import threading
import time
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from watchnext.errors import Unavailable
from watchnext.settings import Settings
from watchnext.shelf import Shelf, open_shelf, read_if_there

LEASE = "trainer"
LEASE_SECONDS = 15.0
RENEW_SECONDS = 3


class Deposed(Unavailable):
    """Another trainer took over while this one was frozen or cut off."""


class Lead(Protocol):
    def take(self) -> bool: ...

    def confirm(self) -> None:
        """Raises `Deposed`."""
        ...

    def give_up(self) -> None: ...


class LockedFile:
    """For a data folder. The kernel frees the lock when its holder dies, and never before."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, FileLock(path, thread_local=False, mode=0o600)

    def take(self) -> bool:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            return bool(self._lock.acquire(blocking=False))
        except Timeout:
            return False

    def confirm(self) -> None:
        """Nobody can have taken it."""

    def give_up(self) -> None:
        self._lock.release()


class Lease:
    """For a bucket: a file that the leader keeps changing. No two hosts' clocks are compared."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf, self._name = shelf, secrets.token_hex(8).encode()
        self._seen: bytes | None = None
        self._seen_at = time.monotonic()
        self._one_at_a_time = threading.Lock()

    def _renew(self, found: bytes | None) -> bool:
        return self._shelf.swap(LEASE, found, self._name + secrets.token_hex(8).encode())

    def take(self) -> bool:
        if (found := read_if_there(self._shelf, LEASE)) != self._seen:
            self._seen, self._seen_at = found, time.monotonic()
        lapsed = time.monotonic() - self._seen_at > LEASE_SECONDS
        available = not found or found == b"free" or found.startswith(self._name) or lapsed
        return available and self._renew(found)

    def confirm(self) -> None:
        with self._one_at_a_time:
            found = read_if_there(self._shelf, LEASE) or b""
            if not (found.startswith(self._name) and self._renew(found)):
                raise Deposed("Another trainer has taken over.")

    def give_up(self) -> None:
        with self._one_at_a_time:
            if (found := read_if_there(self._shelf, LEASE) or b"").startswith(self._name):
                self._shelf.swap(LEASE, found, b"free")


def open_lead(settings: Settings) -> Lead:
    return Lease(open_shelf(settings, "lease")) if settings.s3 else LockedFile(settings.data / "trainer.lock")


async def keep_leading(lead: Lead) -> None:
    """Returns once another trainer has taken over."""
    while True:
        await asyncio.sleep(RENEW_SECONDS)
        try:
            await asyncio.to_thread(lead.confirm)
        except Deposed:
            return
        except Unavailable:  # the storage is down, so nobody can write
            continue


class LeadersShelf:
    """Confirms the lead between reading and changing, so that a deposed trainer changes nothing."""

    def __init__(self, shelf: Shelf, lead: Lead) -> None:
        self._shelf, self._lead = shelf, lead

    def read(self, name: str) -> bytes:
        return self._shelf.read(name)

    def names(self) -> list[str]:
        return self._shelf.names()

    def write(self, name: str, content: bytes) -> None:
        self._lead.confirm()
        self._shelf.write(name, content)

    def swap(self, name: str, expected: bytes | None, content: bytes) -> bool:
        self._lead.confirm()
        return self._shelf.swap(name, expected, content)

    def delete(self, name: str) -> None:
        self._lead.confirm()
        self._shelf.delete(name)
