"""Playlists while a model trains and events arrive."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import closing, suppress

import numpy as np
import psutil
import uvloop

from benchmarks.figures import Figures, percentiles
from benchmarks.lists import STEADY_RATE
from benchmarks.load import drive
from benchmarks.run import PATIENCE_SECONDS, Run
from benchmarks.targets import STEADY, UNDER_LOAD
from support.system import alive, wait_for

PLAYLISTS = 5000
EVENT_RATE, EVENT_BATCH = 2000, 100
CHECK_EVERY = 25  # requests, since a look at the fit costs about as much as sending one


def under_load(run: Run) -> Figures:
    with closing(Training(run)) as training:
        yield from percentiles(f"{STEADY}, training", _latencies(run, training, event_rate=0))
        yield from percentiles(UNDER_LOAD, _latencies(run, training, EVENT_RATE))
    run.settle()


class Training:
    """Starts a fit whenever one is needed, and leaves none running."""

    def __init__(self, run: Run) -> None:
        self._run, self._request = run, 0

    def fit(self) -> psutil.Process:
        """Once it is past loading the events."""
        if not (fits := self._fits()):
            wait_for(self._answered, PATIENCE_SECONDS)
            self._run.drive(self._run.traffic(1, 1))  # with nothing new, a training is skipped
            self._request = self._run.client.train()["request"]
            fits = wait_for(self._fitting, PATIENCE_SECONDS)
        return fits[0]

    def close(self) -> None:
        def ended() -> bool:
            for fit in self._fits():
                with suppress(psutil.NoSuchProcess):
                    fit.kill()
            return self._answered()

        wait_for(ended, PATIENCE_SECONDS)

    def _fits(self) -> list[psutil.Process]:
        return list(filter(alive, self._run.system.child("trainer").children()))

    def _fitting(self) -> list[psutil.Process]:
        time.sleep(0.2)
        state = self._run.client.status()["training"]
        if state.get("answered", 0) >= self._request:
            raise RuntimeError(f"The training ended before it fitted anything: {state['last']['message']}")
        return self._fits() if (state.get("stage") or "").startswith("fitting") else []

    def _answered(self) -> bool:
        return self._run.client.status()["training"].get("answered", 0) >= self._request


def _latencies(run: Run, training: Training, event_rate: int) -> np.ndarray:
    """Playlists are sent only while a fit runs. If it ends early, the rest wait for the next one."""

    async def both(playlists: list[bytes], events: list[bytes], fit: psutil.Process) -> np.ndarray:
        latencies, _ = await asyncio.gather(
            drive(run.system.port, _while_alive(fit, playlists), STEADY_RATE),
            drive(run.system.port, events, event_rate / EVENT_BATCH),
        )
        return latencies

    playlists, latencies = run.gets("playlist", "user_id", PLAYLISTS), np.empty(0)
    while left := playlists[len(latencies) :]:
        events = run.traffic(len(left) * event_rate // STEADY_RATE, EVENT_BATCH)
        latencies = np.append(latencies, uvloop.run(both(left, events, training.fit())))
    return latencies


def _while_alive(fit: psutil.Process, requests: list[bytes]) -> Iterator[bytes]:
    for start in range(0, len(requests), CHECK_EVERY):
        if not alive(fit):
            return
        yield from requests[start : start + CHECK_EVERY]
