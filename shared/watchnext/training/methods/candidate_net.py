"""Fitting the candidate generator to predict each viewer's next video."""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from watchnext.models.candidate_net import HISTORY
from watchnext.models.method import pack_texts
from watchnext.settings import Settings
from watchnext.training.dataset import Dataset
from watchnext.training.device import choose_device, repeatable
from watchnext.training.export import to_onnx
from watchnext.training.fitted import Fitted
from watchnext.training.methods.candidate_inputs import Inputs, make_inputs
from watchnext.training.schedule import linear_cycle
from watchnext.training.vectors import index_vectors

SIZE, HIDDEN, DROPOUT = 64, 128, 0.6
FADES = (0.0, 0.5, 0.8, 0.95)
WINDOWS_A_STEP = 16
NEGATIVES = 768  # a larger catalogue's softmax is sampled
EPOCHS, RESUMED_EPOCHS = 8, 3
RATE, RESUMED_RATE, WEIGHT_DECAY = 0.015, 0.005, 0.2
FIRST_SPREAD = 0.05


class ViewerTower(nn.Module):
    """From averages of the history at several paces, the context and the example's age, to a query."""

    fades: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("fades", torch.tensor(FADES))
        self.dropout = nn.Dropout(DROPOUT)
        self.skip = nn.Parameter(torch.full((len(FADES), SIZE), 0.5))
        self.layers = nn.Sequential(
            nn.Linear((len(FADES) + 1) * SIZE + 3, HIDDEN),
            nn.GELU(),
            nn.Dropout(0.1),
            nn.Linear(HIDDEN, SIZE),
        )

    def combine(self, sums: Tensor, totals: Tensor, context: Tensor, age: Tensor) -> Tensor:
        """`sums[..., pace, :]` is the faded sum of the history's vectors, and `totals` that of its fades."""
        means = sums / totals.clamp(min=1).sqrt()[..., None]
        about = torch.stack([8 * age - 4, 8 * torch.exp(-8 * age), totals[..., -1] / 10], -1)
        query = self.layers(torch.cat([means.flatten(-2), context, about], -1)) + (means * self.skip).sum(-2)
        return functional.pad(query + context, (0, 1), value=1.0)  # the 1 meets each video's bias

    def forward(self, history: Tensor, context: Tensor) -> Tensor:
        """For serving: one viewer's vectors, newest first, as of now."""
        says = self.fades[:, None] ** torch.arange(history.shape[0], device=history.device)
        inputs = functional.layer_norm(history[:, :SIZE], (SIZE,))
        return self.combine(says @ inputs, says.sum(-1), context, torch.zeros((), device=history.device))

    def along(self, vectors: Tensor, viewers: Tensor, context: Tensor, age: Tensor) -> Tensor:
        """For training: a query at each step of windows that run over viewers' histories laid end to end."""
        steps = torch.arange(vectors.shape[1], device=vectors.device)
        back = steps[:, None] - steps - 1
        earlier = (viewers[:, :, None] == viewers[:, None, :]) & (back >= 0)
        says = self.fades[:, None] ** back.clamp(min=0)[:, None, :] * earlier[:, :, None, :]
        inputs = self.dropout(functional.layer_norm(vectors[..., :SIZE], (SIZE,)))
        sums = (says.flatten(1, 2) @ inputs).unflatten(1, (len(steps), len(FADES)))
        return self.combine(sums, says.sum(-1), context, age)


class VideoTower(nn.Module):
    """A video's own vector plus its metadata's, so that one with few views or none is placed too."""

    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        self.own = nn.Embedding(int(inputs.own_rows.max()) + 1, SIZE + 1, padding_idx=0)
        self.tokens = nn.EmbeddingBag(len(inputs.tokens), SIZE + 1, padding_idx=0)
        with torch.no_grad():
            self.own.weight.mul_(FIRST_SPREAD)
            self.tokens.weight.mul_(FIRST_SPREAD)

    def forward(self, own_rows: Tensor, tokens: Tensor) -> Tensor:
        return self.own(own_rows) + self.tokens(tokens)


@dataclass
class Checkpoint:
    viewer: ViewerTower
    video: VideoTower
    inputs: Inputs


def fit(dataset: Dataset, settings: Settings, previous: Fitted | None = None) -> Fitted:
    device = choose_device(settings.device)
    earlier: Checkpoint | None = previous.checkpoint if previous else None
    inputs = make_inputs(dataset, earlier.inputs if earlier else None)
    with repeatable(device, len(inputs.videos)):
        viewer, video = ViewerTower(), VideoTower(inputs)
        if earlier:
            viewer = copy.deepcopy(earlier.viewer)
            for table, old in zip(video.parameters(), earlier.video.parameters(), strict=True):
                table.data[: len(old)] = old.data
        losses = _train(viewer.to(device), video.to(device), inputs, device, resumed=bool(earlier))
    viewer, video = viewer.cpu().eval(), video.cpu()
    with torch.no_grad():
        vectors = video(torch.from_numpy(inputs.own_rows), torch.from_numpy(inputs.video_tokens))
        token_vectors, nothing = video.tokens.weight[:, :SIZE], torch.zeros(SIZE)
        ends = np.linspace(1, len(inputs.videos), 100).astype(int)
        queries = [viewer(vectors[inputs.videos[max(end - 5, 0) : end]].flip(0), nothing) for end in ends]
    arrays, facts = index_vectors(vectors.numpy(), torch.stack(queries).numpy())
    arrays["network"] = to_onnx(viewer, {"history": vectors[:2], "context": nothing})
    arrays |= {
        "tokens": pack_texts(list(inputs.tokens)),
        "token_vectors": token_vectors.detach().numpy().copy(),
    }
    return Fitted(arrays, {"training": losses}, facts, checkpoint=Checkpoint(viewer, video, inputs))


def _train(
    viewer: ViewerTower, video: VideoTower, inputs: Inputs, device: torch.device, resumed: bool
) -> list[float]:
    stream, viewers, ages, contexts, context_tokens, own_rows, video_tokens = (
        torch.from_numpy(array).to(device)
        for array in (
            *(inputs.videos, inputs.viewers, inputs.ages, inputs.contexts),
            *(inputs.context_tokens, inputs.own_rows, inputs.video_tokens),
        )
    )
    size, video_count = len(stream), len(own_rows)
    # A large log needs fewer passes, in larger steps, and a small one a fair number of steps.
    scale = max(size / 100_000, 1.0) ** 0.5
    windows = min(int(WINDOWS_A_STEP * min(scale, 4)), size // (4 * HISTORY) + 2)
    steps_an_epoch = -(-size // (HISTORY * windows))
    epochs = max(
        round((RESUMED_EPOCHS if resumed else EPOCHS) / scale), 1, (30 if resumed else 120) // steps_an_epoch
    )
    optimiser = torch.optim.AdamW(
        [*viewer.parameters(), *video.parameters()], weight_decay=WEIGHT_DECAY, fused=True
    )
    rate = RESUMED_RATE if resumed else RATE
    schedule = linear_cycle(optimiser, rate, epochs * steps_an_epoch)
    odds = (torch.bincount(stream, minlength=video_count) + 0.3) ** 0.7
    odds /= odds.sum()
    steps = torch.arange(HISTORY, device=device)
    sampled, every_video = video_count > NEGATIVES, torch.arange(video_count, device=device)
    viewer.train()
    losses = []
    for _ in range(epochs):
        total = torch.zeros((), device=device)
        for _ in range(steps_an_epoch):
            starts = torch.randint(size, (windows, 1), device=device)
            places = (starts + steps) % size
            negatives = torch.multinomial(odds, NEGATIVES, True) if sampled else every_video
            wanted = torch.cat([stream[places].flatten(), negatives])
            vectors, rivals = video(own_rows[wanted], video_tokens[wanted]).split(
                [places.numel(), len(negatives)]
            )
            vectors = vectors.unflatten(0, places.shape)
            context = video.tokens(context_tokens[contexts[places].flatten()])[:, :SIZE]
            queries = viewer.along(vectors, viewers[places], context.unflatten(0, places.shape), ages[places])
            loss = _softmax_loss(
                queries, vectors, rivals, stream[places], viewers[places], negatives, odds, sampled
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.detach()
        losses.append(float(total) / steps_an_epoch)
    return losses


def _softmax_loss(
    queries: Tensor,
    targets: Tensor,
    rivals: Tensor,
    videos: Tensor,
    viewers: Tensor,
    negatives: Tensor,
    odds: Tensor,
    sampled: bool,
) -> Tensor:
    """Each target against the negatives, less those that its viewer watched in the window."""
    is_video = (videos[:, :, None] == negatives).float()
    same = (viewers[:, :, None] == viewers[:, None, :]).float().tril()
    penalty = (odds[negatives] * len(negatives)).log() if sampled else torch.zeros_like(odds)
    offsets = torch.baddbmm(-penalty, same, is_video, alpha=-1e4).flatten(0, 1)
    logits = offsets.addmm(queries.flatten(0, 1), rivals.T)
    return functional.softplus(logits.logsumexp(-1) - (queries * targets).sum(-1).flatten()).mean()
