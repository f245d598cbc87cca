"""Where the archive and the models are kept: named files that appear whole or not at all."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from watchnext.settings import Settings


class Shelf(Protocol):
    def read(self, name: str) -> bytes:
        """Raises `FileNotFoundError`."""
        ...

    def write(self, name: str, content: bytes) -> None: ...

    def swap(self, name: str, expected: bytes | None, content: bytes) -> bool:
        """Write only if the file still holds `expected`, or for None is absent."""
        ...

    def names(self) -> list[str]: ...

    def delete(self, name: str) -> None: ...


def read_if_there(shelf: Shelf, name: str) -> bytes | None:
    try:
        return shelf.read(name)
    except FileNotFoundError:
        return None


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, name: str) -> bytes:
        return (self._path / name).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self._path / f"draft-{secrets.token_hex(8)}"
        try:
            with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._path / name)
        finally:
            draft.unlink(missing_ok=True)
        with self._opened() as folder:
            os.fsync(folder)  # the log is trimmed next, so the new name must survive a power cut

    def swap(self, name: str, expected: bytes | None, content: bytes) -> bool:
        self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._opened() as folder:
            fcntl.flock(folder, fcntl.LOCK_EX)
            if unchanged := read_if_there(self, name) == expected:
                self.write(name, content)
        return unchanged

    @contextmanager
    def _opened(self) -> Iterator[int]:
        folder = os.open(self._path, os.O_RDONLY)
        try:
            yield folder
        finally:
            os.close(folder)

    def names(self) -> list[str]:
        return sorted(path.name for path in self._path.glob("*"))

    def delete(self, name: str) -> None:
        (self._path / name).unlink(missing_ok=True)


def open_shelf(settings: Settings, name: str) -> Shelf:
    if not settings.s3:
        return Folder(settings.data / name)
    from watchnext.bucket import Bucket  # most sites never load obstore

    return Bucket(settings, name)
