"""Learning a site's blend: which sources earn their cost there, and the ranker over those."""

from collections.abc import Sequence

import msgspec
import numpy as np
import torch

from watchnext.funnel.sources.source import Source
from watchnext.models.method import Arrays
from watchnext.training.cases import Case
from watchnext.training.export import to_onnx
from watchnext.training.ranker import Fitting

EPOCHS, FINAL_EPOCHS, RATE = 6, 2, 0.01
JUDGED_SHARE = 0.25  # of the cases, the newest, on which sources are judged
ALWAYS = ("co_views", "charts", "context")
# The share of quality that a source has to add. Those that take longer to serve have to add more.
PRICES = {"user_knn": 0.01, "concatnet": 0.005, "item_knn": 0.005, "mf": 0.005, "clusters": 0.005}
USUAL_PRICE = 0.002


class Blending:
    def __init__(self, cases: Sequence[Case], sources: Sequence[Source], device: torch.device) -> None:
        self._sources = sources
        self._fitting = Fitting(cases, [len(source.columns) for source in sources], device)
        self._bits = {source.name: 1 << place for place, source in enumerate(sources)}
        self._kept = sum(self._bits.values())
        self.worth: dict[str, float] = {}  # the share of quality lost without each optional source

        optional = [name for name in self._bits if name not in ALWAYS]
        every_case = torch.arange(len(cases))
        taught, judged = every_case.tensor_split([int(len(cases) * (1 - JUDGED_SHARE))])
        self.losses = self._fitting.train(
            taught, self._kept, [self._bits[name] for name in optional], EPOCHS, RATE
        )
        self._drop_idle(optional, judged)
        self.losses += self._fitting.train(every_case, self._kept, [], FINAL_EPOCHS, RATE / 2)

    def _drop_idle(self, optional: list[str], judged: torch.Tensor) -> None:
        """One at a time, since two sources may each look idle only because the other is there."""
        while optional:
            quality = max(self._fitting.quality(judged, self._kept), 1e-9)
            for name in optional:
                self.worth[name] = 1 - self._fitting.quality(judged, self._kept & ~self._bits[name]) / quality
            margin, idlest = min(
                (self.worth[name] - PRICES.get(name, USUAL_PRICE), name) for name in optional
            )
            if margin >= 0:
                return
            optional.remove(idlest)
            self._kept &= ~self._bits[idlest]

    def learn_more(self, cases: Sequence[Case]) -> None:
        if cases:
            self._fitting.add(cases)
            every_case = torch.arange(len(self._fitting.examples.weights))
            self.losses += self._fitting.train(every_case, self._kept, [], FINAL_EPOCHS, RATE / 2)

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        return {
            source.name: source.columns for source in self._sources if self._bits[source.name] & self._kept
        }

    def arrays(self) -> Arrays:
        network = self._fitting.narrowed(self._kept)
        return {
            "columns": np.frombuffer(msgspec.json.encode(self.columns), np.uint8),
            "network": to_onnx(network, {"table": torch.zeros(2, len(network.mean))}),
            "losses": np.array(self.losses, np.float32),  # not finite, if training diverged
        }
