"""The process that fits: `python -m watchnext_trainer.fit STAGING`. It reports on standard output."""

import os
import secrets
import sys
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from watchnext.archive.archive import Archive
from watchnext.archive.history import read_archived
from watchnext.errors import WatchnextError
from watchnext.fields import now_ms
from watchnext.lifeline import exit_with_parent
from watchnext.models.shelved import Card, ShelvedModels
from watchnext.settings import load_settings
from watchnext.shelf import Folder, open_shelf
from watchnext.training.enough import TooLittleData, require_enough
from watchnext_trainer.fitting import OUTCOME_MARK, STAGE_MARK
from watchnext_trainer.outcome import Outcome


def fit(staging: ShelvedModels) -> Outcome:
    settings = load_settings()
    archive, models = Archive(open_shelf(settings, "archive")), ShelvedModels(open_shelf(settings, "models"))
    erased_to, read_ms = archive.manifest().reach(), now_ms()
    history = read_archived(archive)
    require_enough(history.events)
    from watchnext.training.pipeline import Incumbent, Training  # torch takes seconds to import

    training = Training(history, settings, lambda stage: print(STAGE_MARK + stage, flush=True))
    until_ms = history.events["time_ms"][-1]
    del history  # on a large site, a quarter of the memory
    current = models.intact_current()
    trained = training.run(Incumbent(models.load(current), current.until_ms) if current else None)
    if not trained.passed:
        return Outcome("rejected", f"The new model is not served: {trained.verdict}")
    version = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    card = Card(version, read_ms, until_ms, trained.views, erased_to, report=trained.report)
    staging.save(card, trained.parts)
    message = f"Model {version} learned from {trained.views:,} views: {trained.verdict}"
    return Outcome("published", message, version)


def main() -> None:
    exit_with_parent()
    os.nice(19)
    if sys.platform == "linux":  # where a request then takes the core at once, not after a time slice
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    try:
        outcome = fit(ShelvedModels(Folder(Path(sys.argv[1]))))
    except TooLittleData as error:
        outcome = Outcome("skipped", str(error))
    except WatchnextError as error:
        outcome = Outcome("failed", f"Training failed: {error}")
    print(OUTCOME_MARK + msgspec.json.encode(outcome).decode(), flush=True)


if __name__ == "__main__":
    main()
