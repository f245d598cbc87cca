"""A service's life: logging, its tasks, and a clean stop."""

import asyncio
import gc
import json
import logging
import os
import signal
import sys
from collections.abc import Coroutine
from typing import Any

from watchnext.fields import as_rfc3339

Job = Coroutine[Any, Any, None]


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": as_rfc3339(int(record.created * 1000)), "level": record.levelname.lower()}
        line |= {"source": record.name, "message": record.getMessage()}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def prepare_process() -> None:
    """Keep files private, and log plainly to a terminal and as JSON lines to anything else."""
    os.umask(0o077)
    gc.set_threshold(20_000)  # a batch makes thousands of objects and no cycles
    handler = logging.StreamHandler()
    plain = logging.Formatter("%(asctime)s %(name)s: %(message)s", "%H:%M:%S")
    handler.setFormatter(plain if sys.stderr.isatty() else JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in ("watchnext", "watchnext_api", "watchnext_processor", "watchnext_trainer"):
        logging.getLogger(name).setLevel(logging.INFO)
    # It logs every retry. What matters reaches us as an error, and is logged once.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)


async def first_to_end(*jobs: Job) -> None:
    """Run until a job ends or fails. Then stop the rest, one by one in the order given."""
    tasks = list(map(asyncio.create_task, jobs))
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
            await asyncio.wait([task])
    for task in done:
        task.result()


async def stop_signal() -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    await stopping.wait()
