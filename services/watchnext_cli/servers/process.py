"""Child processes that can be stopped, killed and started again."""

import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Self

from watchnext.errors import WatchnextError
from watchnext.lifeline import deaf_to_ctrl_c

STOP_SECONDS = 10
START_SECONDS = 300


class Process:
    """It stays in our process group. Its output is ours unless it has a `log`, which each launch empties."""

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        *,
        env: Mapping[str, str] | None = None,
        log: Path | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.name, self.command, self.env, self.log, self.pass_fds = name, command, env, log, pass_fds
        self._popen: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int:
        assert self._popen
        return self._popen.pid

    def launch(self) -> None:
        with self.log.open("wb") if self.log else nullcontext() as output, deaf_to_ctrl_c():
            self._popen = subprocess.Popen(
                self.command,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=self.pass_fds,
            )

    def running(self) -> bool:
        return self._popen is not None and self._popen.poll() is None

    def failed(self) -> bool:
        """Whether the last run ended of a fault of its own, rather than being stopped from outside."""
        assert self._popen
        return self._popen.returncode not in (0, -signal.SIGTERM, -signal.SIGKILL)

    def ending(self) -> str:
        """How the last run ended, for an error message."""
        assert self._popen
        code = self._popen.returncode
        return f"{self.name} was killed by signal {-code}" if code < 0 else f"{self.name} exited with {code}"

    def last_words(self) -> str:
        if not self.log:
            return "Its own message is above."
        lines = self.log.read_text(errors="replace").splitlines()
        return "\n".join([f"The end of {self.log}:", *lines[-10:]])

    def terminate(self) -> None:
        if self._popen:
            self._popen.terminate()

    def wait_or_kill(self, seconds: float) -> None:
        if self._popen:
            with suppress(subprocess.TimeoutExpired):
                self._popen.wait(seconds)
        self.kill()

    def stop(self) -> None:
        self.terminate()
        self.wait_or_kill(STOP_SECONDS)

    def kill(self) -> None:
        if self._popen:
            self._popen.kill()
            self._popen.wait()


class Server(Process, ABC):
    """Someone else's program, which cannot call `exit_with_parent`.

    A shell watches in its place: it reads a pipe that only we hold, and our death closes that pipe.
    """

    _watcher: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def answers(self) -> bool: ...

    def launch(self) -> None:
        super().launch()
        self._watch()

    def running(self) -> bool:
        if not super().running():
            self._unwatch()
            return False
        if self._watcher and self._watcher.poll() is not None:
            self._watch()
        return True

    def start(self) -> None:
        """Launch, and return once it answers. After `stop` or `kill` it keeps its address and data."""
        self.launch()
        try:
            self._wait_for_answer()
        except BaseException:
            self.kill()
            raise

    def kill(self) -> None:
        super().kill()
        self._unwatch()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _wait_for_answer(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.answers():
            if not self.running():
                raise WatchnextError(f"{self.ending()} while starting. {self.last_words()}")
            if time.monotonic() > deadline:
                raise WatchnextError(f"{self.name} did not answer in {START_SECONDS} s. {self.last_words()}")
            time.sleep(0.02)

    def _watch(self) -> None:
        self._unwatch()
        script = f"read _; kill {self.pid}"
        self._watcher = subprocess.Popen(["/bin/sh", "-c", script], stdin=subprocess.PIPE)

    def _unwatch(self) -> None:
        if self._watcher:
            self._watcher.kill()
            self._watcher.communicate()
            self._watcher = None
