"""HTTP load from this process."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import closing
from urllib.parse import urlencode

import numpy as np

CONNECTIONS = 8


def get(key: str, path: str, **query: object) -> bytes:
    return (
        f"GET {path}?{urlencode(query)} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n\r\n".encode()
    )


def post(key: str, path: str, body: bytes) -> bytes:
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


async def drive(port: int, requests: Iterable[bytes], rate: float | None = None) -> np.ndarray:
    """Send each request once and return the latencies in ms. At a fixed rate they run from when one was due."""
    latencies, turns = [], enumerate(requests)
    streams = [await asyncio.open_connection("127.0.0.1", port) for _ in range(CONNECTIONS)]
    began = time.perf_counter()

    async def one_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer):
            for turn, request in turns:
                due = began + turn / rate if rate else time.perf_counter()
                if (early := due - time.perf_counter()) > 0:
                    await asyncio.sleep(early)
                due = min(due, time.perf_counter())  # the timer rounds, and may wake early
                writer.write(request)
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(head.split(b"content-length: ")[1].split(b"\r")[0]))
                if not head.startswith(b"HTTP/1.1 2"):
                    raise RuntimeError(f"{head[:12]!r}: {body[:300]!r}")
                latencies.append((time.perf_counter() - due) * 1000)

    await asyncio.gather(*(one_connection(*stream) for stream in streams))
    return np.array(latencies)
