"""Training ConcatNet."""

import copy
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from watchnext.models.method import Arrays
from watchnext.models.stars import FEWEST_STARS
from watchnext.settings import ConcatNetSettings, Settings
from watchnext.training.dataset import Dataset
from watchnext.training.device import choose_device, repeatable
from watchnext.training.export import to_onnx
from watchnext.training.fitted import Fitted
from watchnext.training.methods.concatnet_network import ConcatNetwork, ServedNetwork
from watchnext.training.targets import Target, choose_target

HELD_OUT_SHARE = 0.05
# Each step updates every embedding, so batches grow with the log to keep the time linear.
FEWEST_STEPS, MOST_STEPS = 20, 80
EPOCH_EXAMPLES = 4_000_000  # at most; a larger log gives each epoch a fresh sample
RESUMED_EPOCH_SHARE, RESUMED_RATE_SHARE = 0.25, 0.5
SHORTLIST, SHORTLIST_VIEWERS = 2000, 8
ROWS_AT_ONCE = 65_536


class Examples(NamedTuple):
    viewers: Tensor
    videos: Tensor
    stars: Tensor

    def at(self, places: Tensor) -> "Examples":
        return Examples(*(column[places] for column in self))

    def with_negatives(self, videos: int) -> "Examples":
        """Each view, and beside it a random video that is taken as unwatched."""
        sampled = (
            self.viewers,
            torch.randint_like(self.videos, videos),
            torch.full_like(self.stars, FEWEST_STARS),
        )
        return Examples(*map(torch.cat, zip(self, sampled, strict=True)))


class Checkpoint(NamedTuple):
    network: ConcatNetwork
    target: Target


def fit(
    dataset: Dataset, settings: Settings, previous: Fitted | None = None, held_out: np.ndarray | None = None
) -> Fitted:
    """`held_out` marks the views that steer the schedule and are not learned; by default a random few."""
    device, schedule = choose_device(settings.device), settings.concatnet
    target = previous.checkpoint.target if previous else choose_target(dataset)
    stars = target.stars(dataset)
    if held_out is None:  # the same views as in an earlier fit, which has not learned them either
        held_out = np.random.default_rng(0).random(len(stars)) < HELD_OUT_SHARE
    learned, checked = ~np.isnan(stars) & ~held_out, ~np.isnan(stars) & held_out
    if not checked.any() or learned.sum() < 2:
        learned = checked = learned | checked
    columns = (dataset.viewers, dataset.videos, stars)
    training, validation = (
        Examples(*(torch.as_tensor(column[part], device=device) for column in columns))
        for part in (learned, checked)
    )
    with repeatable(device, len(training.stars)):
        # Each table has one more row, the last, for those that training has not met.
        network = ConcatNetwork(len(dataset.user_ids) + 1, len(dataset.video_ids) + 1, schedule)
        if previous:
            schedule = _resume(network, previous.checkpoint.network, schedule)
        if target.kind == "views":
            validation = validation.with_negatives(len(dataset.video_ids))
            draw = partial(training.with_negatives, len(dataset.video_ids))
        else:
            draw = partial(Examples, *training)
        curve = train(network.to(device), draw, validation, schedule)
    network.cpu().eval().requires_grad_(False)
    known = _average_the_unmet(network.viewers.weight, dataset.viewers[learned])
    # Where negatives are sampled, even a video without views has been learned.
    met = np.arange(len(dataset.video_ids)) if target.kind == "views" else dataset.videos[learned]
    _average_the_unmet(network.videos.weight, met)
    return Fitted(
        _serving_arrays(network, known),
        curve,
        {"target": target.kind, "device": str(device), "epochs": len(curve["training"])},
        partial(_predict_ratings, network, target) if target.kind == "ratings" else None,
        Checkpoint(network, target),
    )


def train(
    network: ConcatNetwork, draw: Callable[[], Examples], validation: Examples, schedule: ConcatNetSettings
) -> dict[str, list[float]]:
    """Leave the network as it was after its best epoch. Returns the mean squared errors by epoch."""
    rate = schedule.learning_rate
    # The loss is a sum, so against a batch that is cut short the full decay would weigh too much.
    decay = schedule.weight_decay * min(1, len(draw().stars) / FEWEST_STEPS / schedule.batch_size)
    optimiser = torch.optim.Adam(network.parameters(), rate, weight_decay=decay, fused=True)
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
        optimiser, factor=0.5, threshold=1e-3, patience=schedule.plateau_epochs - 1, min_lr=rate / 10
    )
    curve: dict[str, list[float]] = {"training": [], "validation": []}
    best_epoch, best_weights = 0, {}
    for epoch in range(schedule.epochs):
        curve["training"].append(_learn_epoch(network, optimiser, draw(), schedule.batch_size))
        error = float((_predict(network, *validation[:2]) - validation.stars).square().mean())
        curve["validation"].append(error)
        if not epoch or error < curve["validation"][best_epoch]:
            best_epoch, best_weights = epoch, copy.deepcopy(network.state_dict())
        # The error rests once the biases are learned, and falls again when tastes are found.
        if epoch < schedule.settling_epochs:
            continue
        if epoch - max(best_epoch, schedule.settling_epochs) >= schedule.stop_epochs:
            break
        plateau.step(error)
    network.load_state_dict(best_weights)
    return curve


def _learn_epoch(
    network: ConcatNetwork, optimiser: torch.optim.Optimizer, examples: Examples, batch_size: int
) -> float:
    device = examples.stars.device
    order = torch.randperm(len(examples.stars), device=device)[:EPOCH_EXAMPLES]
    size = len(order)
    steps = min(max(size // batch_size, FEWEST_STEPS), MOST_STEPS, size // 2)  # batch norm needs two rows
    total = torch.zeros((), device=device)
    network.train()
    for batch in map(examples.at, order.tensor_split(steps)):
        loss = torch.nn.functional.mse_loss(
            network(batch.viewers, batch.videos), batch.stars, reduction="sum"
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        total += loss.detach()
    return float(total) / size


@torch.no_grad()
def _predict(network: ConcatNetwork, viewers: Tensor, videos: Tensor) -> Tensor:
    return torch.cat(list(map(network.eval(), viewers.split(ROWS_AT_ONCE), videos.split(ROWS_AT_ONCE))))


def _predict_ratings(
    network: ConcatNetwork, target: Target, viewers: np.ndarray, videos: np.ndarray
) -> np.ndarray:
    rows = (viewers % network.viewers.num_embeddings, videos % network.videos.num_embeddings)
    return target.scale.from_stars(_predict(network, *map(torch.as_tensor, rows)).numpy())


@torch.no_grad()
def _resume(network: ConcatNetwork, earlier: ConcatNetwork, schedule: ConcatNetSettings) -> ConcatNetSettings:
    """Copy what was learned, and return the shorter schedule that is left."""
    network.layers.load_state_dict(earlier.layers.state_dict())
    for table, known in ((network.viewers, earlier.viewers), (network.videos, earlier.videos)):
        table.weight[:] = known.weight[-1]
        table.weight[: len(known.weight)] = known.weight
    epochs, rate = schedule.epochs * RESUMED_EPOCH_SHARE, schedule.learning_rate * RESUMED_RATE_SHARE
    return schedule.model_copy(
        update={"epochs": max(1, round(epochs)), "settling_epochs": 0, "learning_rate": rate}
    )


def _average_the_unmet(table: Tensor, met_rows: np.ndarray) -> np.ndarray:
    """Returns which rows were met, the spare last row left out."""
    met = torch.as_tensor(np.bincount(met_rows, minlength=len(table)) > 0)
    table[~met] = table[met].mean(dim=0)
    return met[:-1].numpy()


@torch.no_grad()
def _serving_arrays(network: ConcatNetwork, known: np.ndarray) -> Arrays:
    served = ServedNetwork(network).eval()
    viewers, halves = network.viewers.weight[:-1], served.halves(network.videos.weight[:-1])
    # The shortlist is what a sample of the viewers would like best.
    sample = np.random.default_rng(0).permutation(np.flatnonzero(known))[:SHORTLIST_VIEWERS]
    scores = torch.stack([served(viewers[row : row + 1], halves) for row in sample])
    best = (scores - scores.mean(dim=1, keepdim=True)).amax(dim=0).topk(min(SHORTLIST, len(halves))).indices
    return {
        "network": to_onnx(served, {"viewer": viewers[:1], "video_halves": halves[:2]}),
        "viewers": viewers.numpy(),
        "known": known,
        "video_halves": halves.numpy(),
        "shortlist": np.sort(best.numpy()).astype(np.int32),
    }
