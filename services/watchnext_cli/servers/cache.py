"""Downloads kept in the user's cache folder."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The folder `name`, which `fill` has filled once, however many processes ask at the same time."""
    root = user_cache_path("watchnext", ensure_exists=True)
    folder = root / name
    # A mark rather than a rename, because conda packages have their own path written into them.
    complete = folder / ".complete"
    with FileLock(root / f"{name}.lock"):
        if not complete.exists():
            print(f"Fetching {name} into {root}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            complete.touch()
    return folder
