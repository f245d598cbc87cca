"""Running a fit in a process of its own, which yields the CPU to serving and gives its memory back."""

import asyncio
import os
import secrets
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager

import msgspec

from watchnext.errors import WatchnextError
from watchnext.lifeline import deaf_to_ctrl_c, lifeline_variables
from watchnext.models.shelved import ShelvedModels
from watchnext.settings import Settings
from watchnext.shelf import Folder
from watchnext_trainer.outcome import Outcome

STAGE_MARK, OUTCOME_MARK = "stage ", "outcome "


def _listen(lines: Iterable[str], note_stage: Callable[[str], None]) -> Outcome | None:
    outcome = None
    for line in lines:
        if line.startswith(STAGE_MARK):
            note_stage(line.removeprefix(STAGE_MARK).strip())
        elif line.startswith(OUTCOME_MARK):
            outcome = msgspec.json.decode(line.removeprefix(OUTCOME_MARK), type=Outcome)
    return outcome


def clear_staging(settings: Settings) -> None:
    """A killed trainer may have left a model there, out of any erasure's reach."""
    shutil.rmtree(settings.data / "fitting", ignore_errors=True)


@asynccontextmanager
async def fit_apart(
    settings: Settings, note_stage: Callable[[str], None]
) -> AsyncIterator[tuple[Outcome, ShelvedModels]]:
    """Gives the outcome, and the place where a model that passed waits to be published."""
    staging = settings.data / "fitting" / secrets.token_hex(4)
    # Idle threads would otherwise spin, taking the CPU that serving needs.
    environment = {"OMP_WAIT_POLICY": "PASSIVE", **os.environ, **lifeline_variables()}
    command = [sys.executable, "-P", "-m", "watchnext_trainer.fit", str(staging)]
    with deaf_to_ctrl_c():  # uvloop's own subprocesses would hear it again
        process = subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, encoding="utf-8")
    try:
        try:
            listening = asyncio.to_thread(_listen, process.stdout or (), note_stage)
            outcome = await asyncio.wait_for(listening, settings.train_limit)
        except TimeoutError:
            limit = f"{settings.train_limit:g} s"
            raise WatchnextError(f"the fit was stopped after {limit}. Raise WATCHNEXT_TRAIN_LIMIT.") from None
        if (status := await asyncio.to_thread(process.wait)) or not outcome:
            killed = status == -signal.SIGKILL
            cause = "was killed, perhaps for lack of memory" if killed else f"ended with status {status}"
            raise WatchnextError(f"the fit {cause}. The trainer's log has the details.")
        yield outcome, ShelvedModels(Folder(staging))
    finally:
        process.kill()
        await asyncio.to_thread(process.wait)
        shutil.rmtree(staging, ignore_errors=True)
