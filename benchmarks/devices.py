"""Times a whole training on each device. It needs only the training's dependencies."""

import argparse

import polars as pl
import torch

from benchmarks.figures import Figure, Figures, show, show_heading, show_note
from benchmarks.sites import SIMULATED, bodies, simulated
from watchnext.archive.history import History
from watchnext.archive.rows import events_frame
from watchnext.catalog import VIDEOS
from watchnext.events import parse_events
from watchnext.fields import now_ms, parse_rows
from watchnext.settings import Settings
from watchnext.training.pipeline import Training


def history_of(size: str) -> History:
    site = simulated(size)
    frames = [events_frame(parse_events(body, now_ms())) for body in bodies(site.events, 10_000)]
    history = History(pl.concat(frames))
    for body in bodies(site.videos, 10_000):
        for video in parse_rows(VIDEOS, body):
            history.change("videos", video)
    return history


def training(history: History, device: str) -> Figures:
    report = Training(history, Settings(device=device), lambda _: None).run(None).report
    yield Figure("the whole training", sum(report["seconds"].values()), "s")
    for stage, seconds in report["seconds"].items():
        yield Figure(stage, seconds, "s")
    yield Figure("this process's peak memory so far", report["peak_bytes"] / 1e9, "GB")
    show_note(report["verdict"])


def main() -> None:
    found = ["cuda", "cpu"] if torch.cuda.is_available() else ["cpu"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.devices", description=__doc__)
    parser.add_argument("sizes", nargs="*", metavar="SIZE", help=f"of {', '.join(SIMULATED)}; default: 100k")
    parser.add_argument("--devices", nargs="+", choices=found, default=found)
    options = parser.parse_args()
    if unknown := set(options.sizes) - set(SIMULATED):
        parser.error(f"There is no size {min(unknown)!r}. Choose from {', '.join(SIMULATED)}.")
    for place, size in enumerate(options.sizes or ["100k"]):
        history = history_of(size)
        if not place:  # compiles the kernels and starts the devices
            for device in options.devices:
                Training(History(history.events[:5000]), Settings(device=device), lambda _: None).run(None)
        for device in options.devices:
            show_heading(f"{size}, simulated: training on {device}")
            for figure in training(history, device):
                show(figure)


if __name__ == "__main__":
    main()
