"""HTTP load from this process, and the CPU time that it costs other processes."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from urllib.parse import urlencode

import numpy as np
import psutil

CONNECTIONS = 8


@dataclass
class Cost:
    seconds: float = 0
    cpu_seconds: float = 0


@contextmanager
def cost_of(processes: Sequence[psutil.Process]) -> Iterator[Cost]:
    def spent() -> float:
        total = 0.0
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total

    cost, began, before = Cost(), time.perf_counter(), spent()
    yield cost
    cost.seconds, cost.cpu_seconds = time.perf_counter() - began, spent() - before


def get(key: str, path: str, **query: object) -> bytes:
    return (
        f"GET {path}?{urlencode(query)} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n\r\n".encode()
    )


def post(key: str, path: str, body: bytes) -> bytes:
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


async def drive(
    port: int, requests: Sequence[bytes], connections: int = CONNECTIONS, rate: float | None = None
) -> np.ndarray:
    """Send each request once and return the latencies in ms. At a fixed rate they run from when one was due."""
    latencies, turns, began = np.zeros(len(requests)), count(), time.perf_counter()

    async def one_connection() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (turn := next(turns)) < len(requests):
            sent = began + turn / rate if rate else time.perf_counter()
            if (early := sent - time.perf_counter()) > 0:
                await asyncio.sleep(early)
                sent = time.perf_counter()  # the timer's lateness is not the server's
            writer.write(requests[turn])
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(head.split(b"content-length: ")[1].split(b"\r")[0]))
            if not head.startswith(b"HTTP/1.1 2"):
                raise RuntimeError(f"{head[:12]!r}: {body[:300]!r}")
            latencies[turn] = (time.perf_counter() - sent) * 1000
        writer.close()

    await asyncio.gather(*(one_connection() for _ in range(connections)))
    return latencies
