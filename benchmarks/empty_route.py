"""The host's speed, as the CPU time of a FastAPI route that does nothing."""

import os
import sys
import tempfile
from pathlib import Path
from statistics import median

import uvloop
from fastapi import FastAPI, Response

from benchmarks.cpu import cost_of, with_children
from benchmarks.figures import Figure, Figures
from benchmarks.load import drive, get
from benchmarks.targets import EMPTY_ROUTE
from support.system import Api, Command
from watchnext_cli.servers.ports import free_port

ROUNDS, REQUESTS = 3, 20_000

app = FastAPI()


@app.get("/readyz")
async def empty() -> Response:
    return Response()


def empty_route() -> Figures:
    port, costs = free_port(), []
    options = [f"--app-dir={Path(__file__).parents[1]}", f"--port={port}", "--log-level=warning"]
    with tempfile.TemporaryDirectory() as folder:
        words = [sys.executable, "-m", "uvicorn", f"{__name__}:app", *options]
        server = Command(words, os.environ, Path(folder) / "uvicorn.log")
        try:
            server.wait_for(Api(f"http://127.0.0.1:{port}", "unused").ready)
            for _ in range(ROUNDS):
                with cost_of({"uvicorn": with_children(server.popen.pid)}) as cost:
                    uvloop.run(drive(port, [get("", "/readyz")] * REQUESTS))
                costs.append(cost.cpu_seconds)
        finally:
            server.stop()
    yield Figure(EMPTY_ROUTE, median(costs) / REQUESTS * 1e6, "CPU-µs")
