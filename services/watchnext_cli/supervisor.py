"""Keeps child processes running."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from watchnext.errors import WatchnextError
from watchnext_cli.servers.process import STOP_SECONDS, Process

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 15.0
STEADY_SECONDS = 10
ATTEMPTS = 4


@dataclass
class Child:
    """A running process and its record of restarts."""

    process: Process
    launched_at: float = field(default_factory=time.monotonic)
    restart_at: float | None = None
    pause_seconds: float = FIRST_PAUSE_SECONDS
    has_worked: bool = False
    failures: int = 0

    def tend(self, now: float, system_ready: bool) -> None:
        """Restart it if it has ended, after a pause that doubles until a run lasts."""
        if self.restart_at is not None:
            if now >= self.restart_at:
                self.process.launch()
                self.launched_at, self.restart_at = now, None
        elif not self.process.running():
            self._plan_restart(now)
        elif system_ready and now - self.launched_at >= STEADY_SECONDS:
            self.has_worked, self.pause_seconds = True, FIRST_PAUSE_SECONDS

    def _plan_restart(self, now: float) -> None:
        process = self.process
        self.failures += process.failed()
        # One that has worked is waiting out some outage, and the others can go on serving meanwhile.
        if self.failures >= ATTEMPTS and not self.has_worked:
            raise WatchnextError(
                f"Giving up: {process.ending()} on each of {ATTEMPTS} starts. {process.last_words()}"
            )
        print(f"{process.ending()}; restarting it in {self.pause_seconds:g} s", file=sys.stderr)
        self.restart_at = now + self.pause_seconds
        self.pause_seconds = min(2 * self.pause_seconds, LONGEST_PAUSE_SECONDS)


@contextmanager
def launched(processes: list[Process]) -> Iterator[None]:
    try:
        for process in processes:
            process.launch()
        yield
    finally:
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        for process in processes:
            process.wait_or_kill(deadline - time.monotonic())


@contextmanager
def until_interrupted() -> Iterator[None]:
    """Ctrl-C, SIGTERM or a closed terminal leaves the block. A second one cannot cut its clean-up short."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as nohup leaves it
        signals.append(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        for number in signals:
            signal.signal(number, interrupt)
        yield
