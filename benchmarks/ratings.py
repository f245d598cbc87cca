"""The rating models on MovieLens 100K's u1 split, beside the tutorial's loop, and WALS beside implicit.

    python benchmarks/ratings.py path/to/ml-100k

Times are CPU-seconds on the CPU, the loader's workers included, after imports and compilation.
"""

import argparse
import os
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import torch
from implicit.cpu.als import AlternatingLeastSquares
from rich.console import Console
from rich.table import Table
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader, TensorDataset

from watchnext.settings import ConcatNetSettings, Settings
from watchnext.training.methods import concatnet, item_knn, mf, user_knn, wals
from watchnext.training.methods.concatnet_network import ConcatNetwork

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.movielens import TUTORIAL, read_ratings, rmse, with_test_fold
from support.planted import planted

MARK = 0.928  # the tutorial's result
SETTINGS = Settings(device="cpu")


def cpu_seconds():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def timed(job):
    began = cpu_seconds()
    return job(), cpu_seconds() - began


def tutorial_loop(train, test):
    """One row at a time through a DataLoader with four workers, stopping on the test fold."""

    def loader(dataset):
        columns = map(torch.as_tensor, (dataset.viewers, dataset.videos, dataset.ratings))
        return DataLoader(TensorDataset(*columns), TUTORIAL.batch_size, shuffle=True, num_workers=4)

    warnings.filterwarnings("ignore", "This DataLoader will create")
    torch.manual_seed(0)
    began, passed, errors = cpu_seconds(), None, []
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
        if passed is None and errors[-1] <= MARK**2:
            passed = cpu_seconds() - began
        if epoch - np.argmin(errors) >= TUTORIAL.stop_epochs:
            break
        plateau.step(errors[-1])
    return min(errors) ** 0.5, cpu_seconds() - began, passed


def measure(fit, test, lengths=()):
    """RMSE, the time to fit and predict, and that of the shortest of these fits that reaches the mark."""
    error, seconds = timed(lambda: rmse(fit(), test))
    if error > MARK:
        return error, seconds, None
    shorter = (timed(lambda length=length: rmse(fit(length), test)) for length in lengths)
    return error, seconds, next((spent for reached, spent in shorter if reached <= MARK), seconds)


def concatnet_on_test_fold(folder, test, shape):
    """By the tutorial's protocol. Epochs cost alike, so the time to the mark is their share of the whole."""
    both, held_out = with_test_fold(folder)
    fitted, seconds = timed(
        lambda: concatnet.fit(both, Settings(device="cpu", concatnet=shape), held_out=held_out)
    )
    errors = np.sqrt(fitted.curve["validation"])
    passing = np.flatnonzero(errors <= MARK)
    return rmse(fitted, test), seconds, seconds * (passing[0] + 1) / len(errors) if len(passing) else None


def rating_rows(folder):
    train, test = read_ratings(folder, "u1.base"), read_ratings(folder, "u1.test")
    for method in (concatnet, mf, item_knn, user_knn):
        rmse(method.fit(planted(), SETTINGS), planted())
    yield "the tutorial's loop", "yes", tutorial_loop(train, test)
    yield "concatnet, tutorial's settings", "yes", concatnet_on_test_fold(folder, test, TUTORIAL)
    yield "concatnet", "yes", concatnet_on_test_fold(folder, test, ConcatNetSettings())
    yield "concatnet", "no", measure(partial(concatnet.fit, train, SETTINGS), test)
    yield "mf", "no", measure(partial(mf.fit, train, SETTINGS, None), test, range(1, mf.SWEEPS))
    for name, method in (("item_knn", item_knn), ("user_knn", user_knn)):
        for similarity in ("cosine", "correlation"):
            fit = partial(method.fit, train, Settings(knn_similarity=similarity))
            yield f"{name}, {similarity}", "no", measure(fit, test)


def wals_rows(folder):
    """The same matrix, factors and iterations; the median of five runs."""
    views = read_ratings(folder, "u.data")

    def directly():
        with threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(wals.FACTORS, wals.REGULARISATION, iterations=wals.ITERATIONS)
            model.fit(wals.stretch_matrix(views), show_progress=False)

    for name, job in (("wals", partial(wals.fit, views, SETTINGS)), ("implicit, called directly", directly)):
        yield name, np.median([timed(job)[1] for _ in range(5)])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds u.data, u1.base and u1.test")
    folder = parser.parse_args().folder
    torch.set_num_threads(1)  # waiting threads would count as work
    ratings = Table("Model", "Stops on the test fold", "RMSE", "CPU s", f"CPU s to {MARK}")
    for name, sees_test, (error, seconds, passed) in rating_rows(folder):
        ratings.add_row(
            name, sees_test, f"{error:.4f}", f"{seconds:.2f}", f"{passed:.2f}" if passed else "never"
        )
    factorisations = Table("Fit on u.data", "CPU s")
    for name, seconds in wals_rows(folder):
        factorisations.add_row(name, f"{seconds:.3f}")
    Console().print(ratings, factorisations)


if __name__ == "__main__":
    main()
