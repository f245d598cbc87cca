"""A child process ends when its parent says so, or dies, even of SIGKILL."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

PARENT_VARIABLE = "_WATCHNEXT_PARENT"
CHECK_SECONDS = 0.2
GRACE_SECONDS = 10


@contextmanager
def deaf_to_ctrl_c() -> Iterator[None]:
    """A `subprocess.Popen` inherits this. Ctrl-C then reaches only us, and we stop children in order."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def lifeline_variables() -> dict[str, str]:
    """For a child's environment. They let it notice a parent that died while it was still starting."""
    return {PARENT_VARIABLE: str(os.getpid())}


def exit_with_parent() -> None:
    """Once the parent is gone, send ourselves SIGTERM, and exit outright if that does not end us."""
    parent = int(os.environ.pop(PARENT_VARIABLE, os.getppid()))
    threading.Thread(target=_follow, args=[parent], name="lifeline", daemon=True).start()


def _follow(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(CHECK_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)
