"""What holds for every registered method."""

import dataclasses
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import safetensors.numpy
import torch

from support.planted import (
    TOPICS,
    VIDEOS,
    VIEWED_VIDEOS,
    VIEWERS,
    allowing,
    dataset_of,
    first_part,
    planted,
    stranger,
    taste_of,
)
from watchnext.models.registry import METHODS
from watchnext.settings import Settings
from watchnext.training.methods.registry import FITS

SETTINGS = Settings(device="cpu")
DATASET = planted()
ROWS = np.arange(VIDEOS, dtype=np.int32)


@pytest.fixture(params=METHODS)
def name(request):
    return request.param


@cache
def fitted(name, signal="ratings"):
    return FITS[name](planted(signal), SETTINGS, None)


def served(name, arrays):
    return METHODS[name](safetensors.numpy.load(safetensors.numpy.save(arrays)))


def checked(method, taste, allowed, count):
    opinion = method.consider(taste, allowed, count)
    if opinion is not None:
        proposals, size = opinion.proposals, len(allowed.numbers)
        assert proposals.dtype == np.int32
        assert len(set(proposals)) == len(proposals) <= count
        assert allowed.mask[allowed.numbers[proposals]].all()
        scores = opinion.score(np.arange(size, dtype=np.int32))
        assert scores.dtype == np.float32
        assert scores.shape == (size,)
        assert np.isfinite(scores).all()
        assert (np.diff(scores[proposals]) <= 1e-5).all()
        assert opinion.score(ROWS[:0]).shape == (0,)
    return opinion


def share_on_topic(method, dataset):
    hits = []
    for viewer in range(0, VIEWERS, 3):
        taste = taste_of(dataset, viewer)
        proposals = checked(method, taste, allowing(VIDEOS, range(VIEWED_VIDEOS), taste.videos), 3).proposals
        assert len(proposals) == 3
        hits += list(proposals % TOPICS == viewer % TOPICS)
    return np.mean(hits)


def test_every_method_has_a_fit():
    assert FITS.keys() == METHODS.keys()


def test_serving_loads_no_training_library():
    loaded = "import sys, watchnext.models.registry, watchnext.live.content; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", loaded], capture_output=True, text=True, check=True
    ).stdout
    assert not {"torch", "sklearn", "implicit", "faiss"} & set(modules.split())


@pytest.mark.parametrize("signal", ["ratings", "fractions", "views"])
def test_recovers_the_planted_topics(name, signal):
    if (name, signal) == ("group_top_rated", "views"):
        method = served(name, fitted(name, signal).arrays)
        assert method.consider(taste_of(DATASET, 0), allowing(VIDEOS), 5) is None
    else:  # chance is about an eighth, as most of a viewer's own topic is already watched
        assert share_on_topic(served(name, fitted(name, signal).arrays), planted(signal)) > 0.8


def test_scores_survive_storage(name):
    arrays, taste = fitted(name).arrays, taste_of(DATASET, 5)
    assert all(array.flags.c_contiguous for array in arrays.values())
    before, after = (
        m.consider(taste, allowing(VIDEOS), 5) for m in (METHODS[name](arrays), served(name, arrays))
    )
    np.testing.assert_allclose(before.score(ROWS), after.score(ROWS), atol=1e-6)


@pytest.mark.parametrize("signal", ["ratings", "fractions", "views"])
@pytest.mark.parametrize(
    "taste",
    [
        stranger(),
        stranger([1, 5, 9]),
        stranger([1, 5, 9], ratings=[1e6, np.nan, 0]),
        stranger([1, 5], weights=0),
        stranger([VIDEOS - 1]),
        stranger(groups=["topic:1", "topic:1", "planet:mars"]),
        stranger(np.arange(1000) % VIDEOS, ratings=7),
        dataclasses.replace(stranger(), viewer=3),
    ],
    ids=[
        "empty",
        "unrated",
        "off the scale",
        "dislikes",
        "unviewed video",
        "groups",
        "long",
        "no views left",
    ],
)
def test_unusual_viewers(name, signal, taste):
    checked(served(name, fitted(name, signal).arrays), taste, allowing(VIDEOS), 10)


def test_a_viewer_unseen_in_training_is_folded_in(name):
    taste = stranger([2, 6, 10, 14, 18, 22], ratings=9, groups=["topic:2"])
    allowed = allowing(VIDEOS, range(VIEWED_VIDEOS), taste.videos)
    opinion = served(name, fitted(name).arrays).consider(taste, allowed, 3)
    if name == "concatnet":
        assert opinion is None
    else:
        assert list(opinion.proposals % TOPICS) == [2, 2, 2]


def test_counts_and_filters(name):
    method, taste = served(name, fitted(name).arrays), taste_of(DATASET, 0)
    everything = checked(method, taste, allowing(VIDEOS), 10_000)
    assert len(everything.proposals) > 10
    scores_alone = checked(method, taste, allowing(VIDEOS), 0)
    np.testing.assert_array_equal(scores_alone.score(ROWS), everything.score(ROWS))
    for narrow in (False, True):
        assert not len(checked(method, taste, allowing(VIDEOS, [], narrow=narrow), 10).proposals)
        worst = everything.proposals[-3:]
        assert set(checked(method, taste, allowing(VIDEOS, worst, narrow=narrow), 10).proposals) == set(worst)


def test_an_opinion_outlives_the_next_request(name):
    method = served(name, fitted(name).arrays)
    opinion = method.consider(taste_of(DATASET, 0), allowing(VIDEOS), 5)
    scores = opinion.score(ROWS)
    method.consider(taste_of(DATASET, 1), allowing(VIDEOS), 5).score(ROWS)
    np.testing.assert_array_equal(opinion.score(ROWS), scores)


def test_a_fit_is_repeatable_and_leaves_global_randomness_alone(name):
    expected = fitted(name).arrays
    torch.rand(1)
    torch_state, numpy_state = torch.get_rng_state(), np.random.get_state()[1].copy()
    again = FITS[name](DATASET, SETTINGS, None).arrays
    assert torch.equal(torch.get_rng_state(), torch_state)
    np.testing.assert_array_equal(np.random.get_state()[1], numpy_state)
    for key, array in expected.items():
        np.testing.assert_allclose(again[key], array, atol=1e-5, err_msg=key)


@pytest.mark.parametrize("signal", ["ratings", "views"])
def test_resuming_keeps_the_pattern_and_the_scale(name, signal):
    if (name, signal) == ("group_top_rated", "views"):
        signal = "fractions"
    dataset = planted(signal)
    part = first_part(dataset, 0.8)
    earlier = FITS[name](part, SETTINGS, None)
    stored = safetensors.numpy.save(earlier.arrays)
    resumed = served(name, FITS[name](dataset, SETTINGS, earlier).arrays)
    assert safetensors.numpy.save(earlier.arrays) == stored
    assert share_on_topic(resumed, dataset) > 0.8
    spreads = [
        np.mean(
            [
                m.consider(taste_of(part, v), allowing(size), 0).score(ROWS[:VIEWED_VIDEOS]).std()
                for v in range(20)
            ]
        )
        for m, size in ((served(name, earlier.arrays), len(part.video_ids)), (resumed, VIDEOS))
    ]
    assert 0.6 < spreads[1] / spreads[0] < 1.6


@pytest.mark.parametrize("signal", ["ratings", "fractions"])
def test_a_forgotten_viewer_is_a_stranger(name, signal):
    dataset, arrays = planted(signal), fitted(name, signal).arrays
    stored = safetensors.numpy.save(arrays)
    method = served(name, METHODS[name].forget(arrays, np.array([4, 9, VIEWERS + 50], np.int32)))
    assert safetensors.numpy.save(arrays) == stored
    taste = taste_of(dataset, 4)
    as_known, as_new = (
        checked(method, dataclasses.replace(taste, viewer=row), allowing(VIDEOS), 5) for row in (4, -1)
    )
    if as_new is None:
        assert as_known is None
    else:
        np.testing.assert_array_equal(as_known.score(ROWS), as_new.score(ROWS))
    assert len(checked(method, taste_of(dataset, 5), allowing(VIDEOS), 5).proposals) == 5
    nobody = served(name, METHODS[name].forget(arrays, np.arange(VIEWERS, dtype=np.int32)))
    checked(nobody, taste, allowing(VIDEOS), 5)


TWO_VIEWERS = (np.arange(50) % 2, np.arange(50) // 2 + np.arange(50) % 2 * 10)
TINY = {
    "views": dataset_of(*TWO_VIEWERS, shape=(3, 60), groups={0: ["a:b"], 1: ["a:b"], 2: ["c:d"]}),
    "equal ratings": dataset_of(*TWO_VIEWERS, ratings=4),
    "wide ratings": dataset_of(*TWO_VIEWERS, ratings=np.arange(50) * 1e4, groups={0: ["a:b"], 1: ["a:b"]}),
    "three ratings": dataset_of(*TWO_VIEWERS, ratings=[0, 0.5, 1] + [np.nan] * 47),
    "dislikes": dataset_of(*TWO_VIEWERS, weights=0),
    "one video": dataset_of(np.arange(50), np.zeros(50)),
    "one viewer": dataset_of(np.zeros(50), np.arange(50)),
    "nothing shared": dataset_of(np.arange(50), np.arange(50)),
}


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("case", TINY)
def test_tiny_data(name, case):
    dataset = TINY[case]
    result = FITS[name](dataset, SETTINGS, FITS[name](first_part(dataset, 0.8), SETTINGS, None))
    assert all(np.isfinite(array).all() for array in result.arrays.values())
    checked(served(name, result.arrays), taste_of(dataset, 0), allowing(len(dataset.video_ids)), 10)
    if result.predict_ratings:
        predicted = result.predict_ratings(
            np.array([0, -1, 1, -1], np.int32), np.array([1, 1, -1, -1], np.int32)
        )
        assert ((np.nanmin(dataset.ratings) <= predicted) & (predicted <= np.nanmax(dataset.ratings))).all()
