"""The CPU time that other processes spend."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psutil

Meter = Callable[[], float]  # CPU-seconds so far


@dataclass
class Cost:
    seconds: float = 0
    by_process: dict[str, float] = field(default_factory=dict)

    @property
    def cpu_seconds(self) -> float:
        return sum(self.by_process.values())


def alone(process: psutil.Process) -> Meter:
    """With the children that have ended, but not the running ones."""
    return lambda: sum(process.cpu_times()[:4])


def with_children(pid: int) -> Meter:
    """A fit counts as the trainer's, and a snapshot as Redis's."""
    process = psutil.Process(pid)

    def read() -> float:
        total = alone(process)()
        for child in process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                total += alone(child)()
        return total

    return read


def ended_commands() -> float:
    times = os.times()
    return times.children_user + times.children_system


@contextmanager
def cost_of(meters: Mapping[str, Meter]) -> Iterator[Cost]:
    """The cost is filled in when the block ends."""
    cost, before = Cost(), {name: read() for name, read in meters.items()}
    began = time.perf_counter()
    yield cost
    cost.seconds = time.perf_counter() - began
    cost.by_process = {name: read() - before[name] for name, read in meters.items()}
