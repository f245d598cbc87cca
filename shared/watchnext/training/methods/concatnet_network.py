"""ConcatNet's layers."""

from itertools import chain, pairwise, repeat

import torch
from torch import Tensor, nn

from watchnext.models.stars import FEWEST_STARS, MOST_STARS
from watchnext.settings import ConcatNetSettings

MARGIN = 0.2  # a sigmoid never reaches its ends, so its range is a little wider than the stars


class RangedSigmoid(nn.Module):
    def forward(self, logits: Tensor) -> Tensor:
        return torch.sigmoid(logits) * (MOST_STARS - FEWEST_STARS + 2 * MARGIN) + (FEWEST_STARS - MARGIN)


class ConcatNetwork(nn.Module):
    def __init__(self, viewers: int, videos: int, shape: ConcatNetSettings) -> None:
        super().__init__()
        self.viewers = nn.Embedding(viewers, shape.embedding_size)
        self.videos = nn.Embedding(videos, shape.embedding_size)
        for embedding in (self.viewers, self.videos):
            nn.init.normal_(embedding.weight, std=shape.embedding_spread)
        self.embedding_dropout = nn.Dropout(shape.embedding_dropout)
        sizes = pairwise([2 * shape.embedding_size, *shape.hidden_sizes])
        dropouts = chain(shape.dropouts, repeat(shape.dropouts[-1]))
        layers: list[nn.Module] = []
        for (inputs, outputs), dropout in zip(sizes, dropouts, strict=False):
            layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.BatchNorm1d(outputs), nn.Dropout(dropout)]
        self.layers = nn.Sequential(
            *layers, nn.Linear(shape.hidden_sizes[-1], 1), RangedSigmoid(), nn.Flatten(0)
        )

    def forward(self, viewers: Tensor, videos: Tensor) -> Tensor:
        pairs = torch.cat([self.viewers(viewers), self.videos(videos)], dim=1)
        return self.layers(self.embedding_dropout(pairs))


class ServedNetwork(nn.Module):
    """The same function for one viewer, with the videos' half of the first layer computed ahead."""

    def __init__(self, network: ConcatNetwork) -> None:
        super().__init__()
        first, *rest = network.layers
        assert isinstance(first, nn.Linear)
        viewer_weight, self._video_weight = first.weight.detach().chunk(2, dim=1)
        self.viewer_weight, self.bias = nn.Parameter(viewer_weight), first.bias
        self.rest = nn.Sequential(*rest)

    def halves(self, videos: Tensor) -> Tensor:
        return nn.functional.linear(videos, self._video_weight)

    def forward(self, viewer: Tensor, video_halves: Tensor) -> Tensor:
        return self.rest(nn.functional.linear(viewer, self.viewer_weight, self.bias) + video_halves)
