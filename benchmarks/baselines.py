"""What our figures stand beside: an empty FastAPI route, and co-views kept the plain way."""

import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import httpx
import polars as pl
import psutil
import redis
import uvloop
from fastapi import FastAPI, Response

from benchmarks.load import cost_of, drive, get
from support.system import wait_for
from watchnext_cli.servers.ports import free_port
from watchnext_cli.servers.redis import RedisServer

REQUESTS = 40_000
TIMED_EVENTS = 300

app = FastAPI()


@app.get("/")
async def empty() -> Response:
    return Response()


def empty_route_microseconds() -> float:
    port = free_port()
    words = [sys.executable, "-m", "uvicorn", f"{__name__}:app", f"--port={port}", "--log-level=warning"]
    server = subprocess.Popen(words)
    try:
        wait_for(lambda: _answers(port))
        with cost_of([psutil.Process(server.pid)]) as cost:
            uvloop.run(drive(port, [get("", "/")] * REQUESTS))
    finally:
        server.terminate()
        server.wait()
    return cost.cpu_seconds / REQUESTS * 1e6


def _answers(port: int) -> bool:
    try:
        return httpx.get(f"http://127.0.0.1:{port}/", trust_env=False).is_success
    except httpx.TransportError:
        return False


def plain_co_views(events: pl.DataFrame) -> tuple[float, int]:
    """Events per CPU-second at one ZINCRBY a pair, timed on an even sample, and the sorted sets' bytes."""
    views = events.select("user_id", "video_id").unique(maintain_order=True)
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as server:
        client, histories = redis.Redis.from_url(server.url), defaultdict(list)
        timed = []
        for place, (user_id, video_id) in enumerate(views.iter_rows()):
            if place % (len(views) // TIMED_EVENTS) == 0:
                timed.append((video_id, list(histories[user_id])))
            histories[user_id].append(video_id)
        before = client.info("memory")["used_memory"]
        pairs = views.join(views, on="user_id").filter(pl.col("video_id") != pl.col("video_id_right"))
        counts = pairs.group_by("video_id", "video_id_right").len().group_by("video_id").agg(pl.all())
        for video_id, others, shared in counts.iter_rows():
            client.zadd(video_id, dict(zip(others, shared, strict=True)))
        size = client.info("memory")["used_memory"] - before
        with cost_of([psutil.Process(), psutil.Process(client.info()["process_id"])]) as cost:
            for video_id, earlier in timed:
                pipeline = client.pipeline(transaction=False)
                for other in earlier:
                    pipeline.zincrby(video_id, 1, other).zincrby(other, 1, video_id)
                pipeline.execute()
    return len(timed) / cost.cpu_seconds, size
