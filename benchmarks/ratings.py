"""The rating models on MovieLens 100K's u1 split, beside the tutorial's loop.

Times are CPU-seconds on the CPU, the loader's workers included, after imports and compilation.
"""

import argparse
import math
import time
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch.utils.data import DataLoader, TensorDataset

from benchmarks.cpu import ended_commands
from benchmarks.figures import Beside, Figure, Mark, Target, show, show_heading
from support.movielens import TUTORIAL, read_ratings, rmse, with_test_fold
from support.planted import planted
from watchnext.settings import ConcatNetSettings, Settings
from watchnext.training.dataset import Dataset
from watchnext.training.fitted import Fitted
from watchnext.training.methods import concatnet, item_knn, mf, user_knn
from watchnext.training.methods.concatnet_network import ConcatNetwork

MARK = 0.928  # the tutorial's result
SETTINGS = Settings(device="cpu")

Value = TypeVar("Value")


class Result(NamedTuple):
    rmse: float
    seconds: float
    seconds_to_mark: float  # infinite if it never gets there


def cpu_seconds() -> float:
    return time.process_time() + ended_commands()


def timed(job: Callable[[], Value]) -> tuple[Value, float]:
    began = cpu_seconds()
    return job(), cpu_seconds() - began


def tutorial_loop(train: Dataset, test: Dataset) -> Result:
    """One row at a time through a DataLoader with four workers, stopping on the test fold."""

    def loader(dataset: Dataset) -> DataLoader:
        columns = map(torch.as_tensor, (dataset.viewers, dataset.videos, dataset.ratings))
        return DataLoader(TensorDataset(*columns), TUTORIAL.batch_size, shuffle=True, num_workers=4)

    warnings.filterwarnings("ignore", "This DataLoader will create")
    torch.manual_seed(0)
    began, passed, errors = cpu_seconds(), math.inf, []
    network = ConcatNetwork(len(train.user_ids), len(train.video_ids), TUTORIAL)
    loss = torch.nn.MSELoss(reduction="sum")
    optimiser = torch.optim.Adam(
        network.parameters(), TUTORIAL.learning_rate, weight_decay=TUTORIAL.weight_decay
    )
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
        optimiser, factor=0.5, threshold=1e-3, patience=1, min_lr=TUTORIAL.learning_rate / 10
    )
    for epoch in range(TUTORIAL.epochs):
        network.train()
        for viewers, videos, ratings in loader(train):
            optimiser.zero_grad()
            loss(network(viewers, videos), ratings).backward()
            optimiser.step()
        network.eval()
        total = sum(
            loss(network(viewers, videos), ratings).item() for viewers, videos, ratings in loader(test)
        )
        errors.append(total / len(test.ratings))
        if passed == math.inf and errors[-1] <= MARK**2:
            passed = cpu_seconds() - began
        if epoch - np.argmin(errors) >= TUTORIAL.stop_epochs:
            break
        plateau.step(errors[-1])
    return Result(min(errors) ** 0.5, cpu_seconds() - began, passed)


def measure(fit: Callable[..., Fitted], test: Dataset, lengths: Iterable[int] = ()) -> Result:
    """RMSE, the time to fit and predict, and that of the shortest of these fits that reaches the mark."""
    error, seconds = timed(lambda: rmse(fit(), test))
    if error > MARK:
        return Result(error, seconds, math.inf)
    shorter = (timed(lambda length=length: rmse(fit(length), test)) for length in lengths)
    return Result(error, seconds, next((spent for reached, spent in shorter if reached <= MARK), seconds))


def concatnet_on_test_fold(folder: Path, test: Dataset, shape: ConcatNetSettings) -> Result:
    """By the tutorial's protocol. Epochs cost alike, so the time to the mark is their share of the whole."""
    both, held_out = with_test_fold(folder)
    fitted, seconds = timed(
        lambda: concatnet.fit(both, Settings(device="cpu", concatnet=shape), held_out=held_out)
    )
    errors = np.sqrt(fitted.curve["validation"])
    passing = np.flatnonzero(errors <= MARK)
    share = (passing[0] + 1) / len(errors) if len(passing) else math.inf
    return Result(rmse(fitted, test), seconds, seconds * share)


def show_result(name: str, result: Result, *marks: Mark) -> None:
    show(Figure(name, result.rmse, "RMSE"))
    show(Figure(f"{name}, in all", result.seconds, "CPU-s"))
    if marks or math.isfinite(result.seconds_to_mark):
        show(Figure(f"{name}, to RMSE {MARK}", result.seconds_to_mark, "CPU-s"), *marks)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ratings", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds u1.base and u1.test")
    folder = parser.parse_args().folder
    torch.set_num_threads(1)  # waiting threads would count as work
    train, test = read_ratings(folder, "u1.base"), read_ratings(folder, "u1.test")
    for method in (concatnet, mf, item_knn, user_knn):
        rmse(method.fit(planted(), SETTINGS), planted())

    show_heading("Ratings on ml-100k's u1 split, stopping on the test fold as the tutorial does")
    show_result("the tutorial's loop", tutorial := tutorial_loop(train, test))
    show_result("concatnet, the tutorial's settings", concatnet_on_test_fold(folder, test, TUTORIAL))
    show_result(
        "concatnet",
        concatnet_on_test_fold(folder, test, ConcatNetSettings()),
        Beside("the tutorial's loop", tutorial.seconds_to_mark),
        Target("at most", tutorial.seconds_to_mark / 8, "8 times sooner"),
    )

    show_heading("Ratings on ml-100k's u1 split, with the test fold unseen")
    show_result("concatnet", measure(partial(concatnet.fit, train, SETTINGS), test))
    show_result("mf", measure(partial(mf.fit, train, SETTINGS, None), test, range(1, mf.SWEEPS)))
    for name, method in (("item_knn", item_knn), ("user_knn", user_knn)):
        for similarity in ("cosine", "correlation"):
            fit = partial(method.fit, train, Settings(knn_similarity=similarity))
            show_result(f"{name}, {similarity}", measure(fit, test))


if __name__ == "__main__":
    main()
