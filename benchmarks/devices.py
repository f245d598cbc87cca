"""Times a whole training on each device that torch finds: `python -m benchmarks.devices [100k|1m|10m]...`"""

import sys

import polars as pl
import torch

from benchmarks.sites import bodies, simulated
from watchnext.archive.history import History
from watchnext.archive.rows import events_frame
from watchnext.catalog import VIDEOS
from watchnext.events import parse_events
from watchnext.fields import now_ms, parse_rows
from watchnext.settings import Settings
from watchnext.training.pipeline import train

NETWORKS = ("fitting candidate_net", "fitting concatnet", "fitting the ranker")


def history_of(size: str) -> History:
    site = simulated(size)
    frames = [events_frame(parse_events(body, now_ms())) for body in bodies(site.events, 10_000)]
    history = History(pl.concat(frames))
    for body in bodies(site.videos, 10_000):
        for video in parse_rows(VIDEOS, body):
            history.change("videos", video)
    return history


def main() -> None:
    devices = ["cuda", "cpu"] if torch.cuda.is_available() else ["cpu"]
    for place, size in enumerate(sys.argv[1:] or ["100k"]):
        history = history_of(size)
        if not place:  # compiles the kernels and starts CUDA
            train(History(history.events[:5000]), Settings(device=devices[0]), None, lambda _: None)
        for device in devices:
            report = train(history, Settings(device=device), None, lambda _: None).report
            seconds = ", ".join(f"{stage} {report['seconds'][stage]:.1f} s" for stage in NETWORKS)
            total, peak = sum(report["seconds"].values()), report["peak_bytes"] / 2**30
            print(
                f"{size} on {device}: {total:.0f} s ({seconds}), {peak:.1f} GiB. {report['verdict']}",
                flush=True,
            )


if __name__ == "__main__":
    main()
