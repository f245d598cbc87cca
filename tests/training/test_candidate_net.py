from dataclasses import replace

import numpy as np
import pytest
import torch

from support.planted import allowing, dataset_of, stranger
from watchnext.models.candidate_net import CandidateNet
from watchnext.settings import Settings
from watchnext.training.methods import candidate_net
from watchnext.training.methods.candidate_net import SIZE, ViewerTower


def served(dataset):
    return CandidateNet(candidate_net.fit(dataset, Settings()).arrays)


def best(model, taste, videos, count=1):
    return model.consider(taste, allowing(videos, without=taste.videos), count).proposals.tolist()


def test_training_and_serving_compute_the_same_query():
    torch.manual_seed(0)
    tower, vectors, context = ViewerTower().eval(), torch.randn(1, 9, SIZE + 1), torch.randn(1, 9, SIZE)
    viewers = torch.tensor([[0, 0, 0, 1, 1, 1, 1, 1, 1]])

    queries = tower.along(vectors, viewers, context, torch.zeros(1, 9))

    for step, first in ((0, 0), (2, 0), (3, 3), (8, 3)):
        torch.testing.assert_close(queries[0, step], tower(vectors[0, first:step].flip(0), context[0, step]))


def test_groups_and_searches_steer_a_first_view():
    viewers = np.arange(1200)
    searching = viewers % 2 > 0
    videos = np.where(searching, 10 + viewers % 3, viewers % 3)
    dataset = replace(
        dataset_of(
            viewers, videos, groups={viewer: [f"country:{viewer % 3}"] for viewer in range(0, 1200, 2)}
        ),
        searches=[(viewer, 1000 * viewer - 1, f"Topic{viewer % 3}") for viewer in range(1, 1200, 2)],
    )
    model = served(dataset)

    for kind in range(3):
        assert best(model, stranger(groups=[f"country:{kind}"]), 13) == [kind]
        assert best(model, replace(stranger(), words=[f"topic{kind}"]), 13) == [10 + kind]


def test_example_age_favours_what_follows_nowadays():
    viewers = np.repeat(np.arange(1000), 2)
    videos = np.where(np.arange(2000) % 2, np.where(viewers < 800, 1, 2), 0)
    assert best(served(dataset_of(viewers, videos)), stranger([0]), 3, 2) == [2, 1]


def test_a_sampled_softmax_finds_the_successor(monkeypatch):
    monkeypatch.setattr(candidate_net, "NEGATIVES", 32)
    starts = np.random.default_rng(0).integers(200, size=600)
    videos = (starts[:, None] + 7 * np.arange(6)) % 200
    model = served(dataset_of(np.repeat(np.arange(600), 6), videos.ravel()))

    found = [best(model, stranger([video]), 200) == [(video + 7) % 200] for video in range(200)]
    assert np.mean(found) == pytest.approx(1, abs=0.15)
