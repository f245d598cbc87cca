"""One `serve` to a data folder."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from watchnext.errors import WatchnextError
from watchnext.lifeline import GRACE_SECONDS


@contextmanager
def claimed(folder: Path) -> Iterator[int]:
    """Create and lock the folder. Gives a descriptor for every child to inherit.

    That is a second lock, which outlives a killed `serve` until the last of its children has stopped
    writing. The next `serve` waits for it.
    """
    with ExitStack() as files:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            ours = files.enter_context((folder / "serve.lock").open("a"))
            childrens = files.enter_context((folder / "children.lock").open("a"))
        except OSError as error:
            raise WatchnextError(
                f"Cannot use {folder} as the data folder: {error.strerror}. Point WATCHNEXT_DATA at another."
            ) from None
        if not (_lock(ours, 0) and _lock(childrens, 2 * GRACE_SECONDS)):
            raise WatchnextError(
                f"The data folder {folder} is already in use by another `watchnext serve`. "
                "Stop that one, or point WATCHNEXT_DATA at another folder."
            )
        yield childrens.fileno()


def _lock(file: IO[str], patience_seconds: float) -> bool:
    deadline = time.monotonic() + patience_seconds
    while True:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.05)
