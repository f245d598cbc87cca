from types import SimpleNamespace

import numpy as np
import torch

from watchnext.models.ranker import Ranker
from watchnext.training.blending import Blending
from watchnext.training.cases import Case
from watchnext.training.device import repeatable

CANDIDATES = 20
SOURCES = [SimpleNamespace(name=name, columns=("score",)) for name in ("charts", "wals", "mf", "follows")]


def learned(weight_of):
    """`wals` knows which candidate the event names, `mf` is noise and `follows` says nothing."""
    random, cases = np.random.default_rng(0), []
    for place in range(1500):
        table = random.random((CANDIDATES, len(SOURCES)), np.float32) * np.float32([1, 1, 1, 0])
        table[0, 1] += 1
        bounds, everyone = np.stack([table.min(0), table.max(0)]), np.full(CANDIDATES, 15, np.int32)
        case = Case(place, "u", np.arange(CANDIDATES), 1, table, bounds, everyone, np.zeros(CANDIDATES))
        case.targets, case.weight = np.arange(CANDIDATES) == 0, weight_of(table)
        cases.append(case)
    with repeatable(torch.device("cpu"), len(cases)):
        return Blending(cases, SOURCES, torch.device("cpu"))


def test_only_sources_that_earn_their_cost_stay():
    blending = learned(lambda _: 1.0)
    ranker = Ranker(blending.arrays())

    assert list(ranker.columns) == ["charts", "wals"]
    assert blending.worth["wals"] > 0.5 > 0.01 > blending.worth["mf"]
    assert ranker(np.float32([[0.9, 0.5], [0.1, 1.6], [0.5, 0.2]])).argmax() == 1


def test_what_was_turned_down_ranks_lower():
    ranker = Ranker(learned(lambda table: 1.0 if table[0, 0] < 0.5 else -0.5).arrays())

    scores = ranker(np.float32([[0.9, 1.5], [0.1, 1.5], [0.5, 0.2], [0, 0], [1, 0.5]]))
    assert scores[1] > scores[0] + 2
