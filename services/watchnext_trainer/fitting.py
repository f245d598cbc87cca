"""Running a fit in a process of its own, which yields the CPU to serving and gives its memory back."""

import asyncio
import os
import shutil
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import msgspec

from watchnext.errors import WatchnextError
from watchnext.lifeline import lifeline_variables
from watchnext.models.shelved import ShelvedModels
from watchnext.settings import Settings
from watchnext.shelf import Folder
from watchnext_trainer.outcome import Outcome

STAGE_MARK, OUTCOME_MARK = "stage ", "outcome "


@asynccontextmanager
async def fit_apart(
    settings: Settings, note_stage: Callable[[str], None]
) -> AsyncIterator[tuple[Outcome, ShelvedModels]]:
    """Gives the outcome, and the place where a model that passed waits to be published."""
    staging = settings.data / "fitting"
    shutil.rmtree(staging, ignore_errors=True)
    # Idle threads would otherwise spin, taking the CPU that serving needs.
    environment = {"OMP_WAIT_POLICY": "PASSIVE", **os.environ, **lifeline_variables()}
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-m",
        "watchnext_trainer.fit",
        staging,
        stdout=asyncio.subprocess.PIPE,
        env=environment,
    )
    try:
        outcome = None
        while process.stdout and (line := (await process.stdout.readline()).decode()):
            if line.startswith(STAGE_MARK):
                note_stage(line.removeprefix(STAGE_MARK).strip())
            elif line.startswith(OUTCOME_MARK):
                outcome = msgspec.json.decode(line.removeprefix(OUTCOME_MARK), type=Outcome)
        if (status := await process.wait()) or not outcome:
            cause = (
                "was killed, perhaps for lack of memory" if status == -9 else f"ended with status {status}"
            )
            raise WatchnextError(f"the fit {cause}. The trainer's log has the details.")
        yield outcome, ShelvedModels(Folder(staging))
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
        shutil.rmtree(staging, ignore_errors=True)
