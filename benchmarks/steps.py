"""The steps of the run, and their order."""

import subprocess
import sys
from collections.abc import Collection
from contextlib import nullcontext
from pathlib import Path

from benchmarks import baselines, contention, events, jobs, lists
from benchmarks.broker import warm_broker
from benchmarks.empty_route import empty_route
from benchmarks.figures import show_heading, show_note
from benchmarks.report import Report
from benchmarks.run import running
from benchmarks.sites import MOVIELENS, SiteLog

# Steps that add events come last, so that the jobs see a site at its stated size.
ON_A_FILLED_SYSTEM = {
    "training": jobs.training,
    "lists": lists.lists,
    "export": jobs.export,
    "rebuild": jobs.rebuild,
    "start": jobs.warm_start,
    "client": lists.client,
    "freshness": events.freshness,
    "single_events": events.single_events,
    "under_load": contention.under_load,
}
FROM_FILES = {"import": jobs.importing, "evaluate": jobs.evaluating}
SYSTEM_STEPS = ("batches", *ON_A_FILLED_SYSTEM)
SITE_STEPS = (*SYSTEM_STEPS, *FROM_FILES)
STEPS = (*SITE_STEPS, "workers", "memory", "wals", "ratings", "devices")
LOGS = ("embedded", "kafka")
KAFKA_STEPS, KAFKA_SITES = ("batches", "freshness", "single_events"), (MOVIELENS, "1m")


def steps_by_log(site: str, steps: Collection[str], logs: Collection[str]) -> dict[str, list[str]]:
    """Those of the chosen steps that this site runs, in order. A log with none is left out."""
    offered = {"embedded": SITE_STEPS, "kafka": KAFKA_STEPS if site in KAFKA_SITES else ()}
    chosen = {log: [step for step in offered[log] if step in steps] for log in LOGS if log in logs}
    return {log: its_steps for log, its_steps in chosen.items() if its_steps}


def measure_site(report: Report, site: SiteLog, plan: dict[str, list[str]]) -> None:
    show_heading(site.describe())
    report.add(site.name, empty_route())
    chosen = {step for steps in plan.values() for step in steps}
    if "batches" in chosen and site.name == MOVIELENS:
        with report.attempt(f"the plain way on {site.name}"):
            report.add(site.name, baselines.plain_co_views(site))
    if "freshness" in chosen:
        with report.attempt(f"item kNN on {site.name}"):
            report.add(site.name, baselines.item_knn_refit(site))
    for log, steps in plan.items():
        show_heading(where := f"{site.name}, {log}")
        if set(steps) & set(SYSTEM_STEPS):
            with report.attempt(f"batches, and the steps that need them, on {where}"):
                _measure_system(report, site, log, steps)
        for step in (step for step in steps if step in FROM_FILES):
            with report.attempt(f"{step} on {where}"):
                report.add(site.name, FROM_FILES[step](site))


def _measure_system(report: Report, site: SiteLog, log: str, steps: list[str]) -> None:
    with warm_broker(site) if log == "kafka" else nullcontext() as broker, running(site, broker) as run:
        report.add(site.name, events.batches(run))
        for step in (step for step in steps if step in ON_A_FILLED_SYSTEM):
            with report.attempt(f"{step} on {site.name}, {log}"), run.log_shown_on_failure():
                report.add(site.name, ON_A_FILLED_SYSTEM[step](run))


def measure_apart(report: Report, steps: Collection[str], ml_100k: Path | None, sizes: list[str]) -> None:
    """The steps that are programs. Each gets a fresh process, free of this one's heap and threads."""
    arguments = {"workers": [], "memory": []}
    if ml_100k:
        arguments |= {"wals": [ml_100k.absolute()], "ratings": [ml_100k.absolute()]}
    if "devices" in steps and _has_cuda():
        arguments["devices"] = sizes
    for step in (step for step in STEPS if step in steps and step not in SITE_STEPS):
        if step not in arguments:
            show_heading(step)
            show_note(f"Left out, as there is no {'CUDA device' if step == 'devices' else MOVIELENS}.")
            continue
        with report.attempt(step):
            words = [sys.executable, "-m", f"benchmarks.{step}", *arguments[step]]
            subprocess.run(words, cwd=Path(__file__).parents[1], check=True)


def _has_cuda() -> bool:
    import torch  # only now, to keep it out of the process that makes the load

    return torch.cuda.is_available()
