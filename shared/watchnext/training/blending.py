"""Learning a site's blend: which sources earn their cost there, and the ranker over those."""

import copy
from collections.abc import Sequence

import msgspec
import numpy as np
import torch

from watchnext.funnel.sources.source import Source
from watchnext.models.method import Arrays
from watchnext.training.cases import Case
from watchnext.training.export import to_onnx
from watchnext.training.ranker import Lessons, RankerNetwork

CASES_A_STEP = 128
EPOCHS, FINAL_EPOCHS, FEWEST_STEPS, TRIAL_STEPS = 4, 2, 60, 40
RATE, FINAL_RATE, TRIAL_RATE = 0.01, 0.005, 0.003
JUDGED_SHARE = 0.3  # of the cases, the newest, on which sources are judged
# The share of quality that a source has to add, the dearest to serve first. The measure is noisy, so the
# sources that are vital on some sites go only if they add nothing or do harm. Those not named here always stay.
PRICES = {
    "mf": 0.012,
    "user_knn": 0.01,
    "concatnet": 0.005,
    "item_knn": 0.005,
    "clusters": 0.005,
    "wals": 0.002,
    "group_top_rated": 0.002,
    "group_popular": 0.001,
    "follows": 0.001,
    "latest": 0.001,
    "content": 0.0,
    "trails": -0.002,
    "candidate_net": -0.002,
}


def _batches(cases: torch.Tensor, epochs: int, fewest: int) -> list[torch.Tensor]:
    batches: list[torch.Tensor] = []
    while epochs > 0 or len(batches) < fewest:
        batches += cases[torch.randperm(len(cases))].tensor_split(-(-len(cases) // CASES_A_STEP))
        epochs -= 1
    return batches


class Blending:
    def __init__(self, cases: Sequence[Case], sources: Sequence[Source], device: torch.device) -> None:
        self._sources = sources
        self._lessons = Lessons(cases, [len(source.columns) for source in sources], device)
        self._network = copy.deepcopy(self._lessons.blank)
        self._bits = {source.name: 1 << place for place, source in enumerate(sources)}
        self._kept = sum(
            bit for name, bit in self._bits.items() if not (name in PRICES and self._lessons.silent(bit))
        )
        self.worth: dict[str, float] = {}  # the share of quality lost without each source that was tried
        self.losses: list[float] = []  # by epoch

        taught, judged = torch.arange(len(cases)).tensor_split([int(len(cases) * (1 - JUDGED_SHARE))])
        self._teach(taught, EPOCHS, RATE)
        self._drop_idle(_batches(taught, 0, TRIAL_STEPS)[:TRIAL_STEPS], judged)
        self.learn_more([])

    def _teach(self, cases: torch.Tensor, epochs: int, rate: float) -> None:
        losses = self._lessons.teach(self._network, _batches(cases, epochs, FEWEST_STEPS), self._kept, rate)
        self.losses += [float(part.mean()) for part in np.array_split(losses, epochs)]

    def _drop_idle(self, batches: list[torch.Tensor], judged: torch.Tensor) -> None:
        """The network gets to adapt to each loss, or two sources that say the same would both look needed."""

        def adapted(sources: int) -> tuple[RankerNetwork, float]:
            network = copy.deepcopy(self._network)
            self._lessons.teach(network, batches, sources, TRIAL_RATE)
            return network, self._lessons.quality(network, judged, sources)

        quality = adapted(self._kept)[1]
        for name, price in PRICES.items():
            if bit := self._bits.get(name, 0) & self._kept:
                network, without = adapted(self._kept & ~bit)
                self.worth[name] = 1 - without / quality if quality else 0.0
                if self.worth[name] < price:
                    self._network, self._kept, quality = network, self._kept & ~bit, without

    def learn_more(self, cases: Sequence[Case]) -> None:
        if cases:
            self._lessons.add(cases)
        self._teach(torch.arange(len(self._lessons)), FINAL_EPOCHS, FINAL_RATE)

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        return {
            source.name: source.columns for source in self._sources if self._bits[source.name] & self._kept
        }

    def arrays(self) -> Arrays:
        network, scales = self._lessons.narrowed(self._network, self._kept), self._lessons.scales(self._kept)
        return {
            "columns": np.frombuffer(msgspec.json.encode(self.columns), np.uint8),
            "network": to_onnx(network, {"inputs": torch.zeros(2, 2 * scales.shape[1])}),
            "scales": scales,
            "losses": np.array(self.losses, np.float32),  # not finite, if training diverged
        }
