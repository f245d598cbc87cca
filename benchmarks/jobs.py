"""The `watchnext` commands that work through a whole site."""

import tempfile
from pathlib import Path

from benchmarks.cpu import Cost, cost_of, ended_commands
from benchmarks.figures import Figure, Figures, show_note
from benchmarks.run import PATIENCE_SECONDS, Run, running
from benchmarks.sites import SiteLog
from benchmarks.targets import TRAINING_MEMORY, WARM_START
from support.system import System, wait_for


def training(run: Run) -> Figures:
    with run.cost() as cost:
        said = run.system.cli("train").strip()
    if not (models := run.system.get("models")["models"]):
        raise RuntimeError(said)
    report = models[0]["report"]
    yield from _times("train", cost)
    yield Figure(TRAINING_MEMORY, report["peak_bytes"] / 1e9, "GB")
    show_note(said)
    show_note(f"Sources in the learned blend: {', '.join(report['sources']) or 'none'}.")


def export(run: Run) -> Figures:
    return _command(run, "export", run.system.folder / "export")


def rebuild(run: Run) -> Figures:
    return _command(run, "rebuild")


def warm_start(run: Run) -> Figures:
    model = run.settle()["model"]
    run.system.stop()
    with cost_of({}) as cost:
        run.start()
    yield Figure(WARM_START, cost.seconds, "s")
    wait_for(lambda: run.settle()["model"] == model, PATIENCE_SECONDS)


def importing(site: SiteLog) -> Figures:
    """The events, into a fresh system that holds the catalogue."""
    with running(site) as run:
        videos, events = _write_files(site, run.system.folder)
        run.system.cli("import", "videos", videos)
        yield from _command(run, "import", "events", events)


def evaluating(site: SiteLog) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        videos, events = _write_files(site, Path(folder))
        with cost_of({"command": ended_commands}) as cost:
            System(folder).cli("evaluate", events, "--videos", videos)
    yield from _times("evaluate", cost)


def _write_files(site: SiteLog, folder: Path) -> tuple[Path, Path]:
    videos, events = folder / "videos.ndjson", folder / "events.parquet"
    site.videos.write_ndjson(videos)
    site.events.write_parquet(events)
    return videos, events


def _command(run: Run, job: str, *words: str | Path) -> Figures:
    with run.cost() as cost:
        run.system.cli(job, *words)
    yield from _times(job, cost)


def _times(job: str, cost: Cost) -> Figures:
    yield Figure(job, cost.seconds, "s")
    yield Figure(f"{job}, CPU", cost.cpu_seconds, "CPU-s")
