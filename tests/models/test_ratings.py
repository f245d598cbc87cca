"""The models of ratings: what they learn from, and how well they predict."""

import dataclasses

import numpy as np
import pytest

from support.movielens import TUTORIAL, read_ratings, rmse, with_test_fold
from support.planted import TOPICS, VIDEOS, VIEWED_VIDEOS, allowing, dataset_of, planted, stranger, taste_of
from watchnext.models.concatnet import ConcatNet
from watchnext.models.mf import MatrixFactorisation
from watchnext.models.registry import METHODS
from watchnext.settings import ConcatNetSettings, Settings
from watchnext.training.methods import concatnet, mf
from watchnext.training.methods.registry import FITS
from watchnext.training.targets import choose_target

SETTINGS = Settings(device="cpu")
RATING_MODELS = ["mf", "concatnet", "item_knn", "user_knn"]
ROWS = np.arange(VIDEOS, dtype=np.int32)


def split(dataset):
    tested = np.arange(len(dataset.videos)) % 7 == 0
    columns = (dataset.viewers, dataset.videos, dataset.ratings)
    shape = (len(dataset.user_ids), len(dataset.video_ids))
    return [dataset_of(*(column[part] for column in columns), shape=shape) for part in (~tested, tested)]


@pytest.mark.parametrize(
    ("ratings", "fractions", "kind"),
    [
        (np.arange(100), np.linspace(0, 1, 100), "ratings"),
        ([1, 5] + [np.nan] * 98, np.linspace(0, 1, 100), "fractions"),
        (3, np.linspace(0, 1, 100), "fractions"),
        (np.nan, 1, "views"),
    ],
)
def test_the_target_is_the_first_kind_that_is_common_and_varies(ratings, fractions, kind):
    assert choose_target(dataset_of(np.arange(100), np.arange(100), ratings, fractions)).kind == kind


@pytest.mark.parametrize("name", RATING_MODELS)
def test_beats_the_mean_on_a_pattern_and_not_on_noise(name):
    settings, dataset = Settings(device="cpu", knn_similarity="correlation"), planted()
    train, test = split(dataset)
    assert rmse(FITS[name](train, settings, None), test) < 0.8 * test.ratings.std()
    train, test = split(
        dataclasses.replace(dataset, ratings=np.random.default_rng(0).permutation(dataset.ratings))
    )
    assert 0.97 < rmse(FITS[name](train, settings, None), test) / test.ratings.std() < 1.15


@pytest.mark.parametrize("name", ["mf", "item_knn", "user_knn"])
def test_the_rating_scale_makes_no_difference(name):
    dataset = planted()
    rescaled = dataclasses.replace(dataset, ratings=dataset.ratings * 10 + 200)
    first, second = (
        FITS[name](data, SETTINGS, None).predict_ratings(ROWS, ROWS) for data in (dataset, rescaled)
    )
    np.testing.assert_allclose(first * 10 + 200, second, atol=0.05)


@pytest.mark.parametrize("name", RATING_MODELS)
def test_no_ratings_are_predicted_without_any_to_learn_from(name):
    assert FITS[name](dataset_of(np.arange(50) % 5, np.arange(50)), SETTINGS, None).predict_ratings is None


@pytest.mark.parametrize(
    ("name", "shape"),
    [("mf", {}), ("concatnet", {}), ("concatnet", {"hidden_sizes": [24, 12, 6], "dropouts": [0.2, 0.1]})],
)
def test_served_scores_are_the_predicted_ratings(name, shape):
    dataset = planted()
    fitted = FITS[name](dataset, Settings(device="cpu", concatnet=ConcatNetSettings(**shape)), None)
    stars = METHODS[name](fitted.arrays).consider(taste_of(dataset, 7), allowing(VIDEOS), 0).score(ROWS)
    predicted = fitted.predict_ratings(np.full(VIDEOS, 7, np.int32), ROWS)
    np.testing.assert_allclose(choose_target(dataset).scale.from_stars(stars), predicted, atol=2e-3)


@pytest.mark.parametrize("signal", ["fractions", "views"])
def test_folding_in_a_trained_viewer_gives_their_trained_vector(signal):
    dataset = planted(signal)
    fitted = mf.fit(dataset, SETTINGS)
    rows, means, _ = fitted.checkpoint.sides[0]
    folded = MatrixFactorisation(fitted.arrays).fold_in(taste_of(dataset, rows[7]))
    np.testing.assert_allclose(folded[:-1], means[7], atol=2e-3)


def test_live_ratings_steer_the_factorisation():
    method, watched = MatrixFactorisation(mf.fit(planted(), SETTINGS).arrays), [0, 1, 4, 5, 8, 9, 12, 13]
    for ratings, liked in (([10, 1] * 4, 0), ([1, 10] * 4, 1)):
        opinion = method.consider(
            stranger(watched, ratings), allowing(VIDEOS, range(VIEWED_VIDEOS), watched), 5
        )
        assert set(opinion.proposals % TOPICS) == {liked}


def test_concatnet_stops_early_and_keeps_its_best_epoch():
    dataset = planted()
    noise = dataclasses.replace(dataset, ratings=np.random.default_rng(0).permutation(dataset.ratings))
    held_out = np.arange(len(noise.videos)) % 5 == 0
    schedule = ConcatNetSettings(epochs=50, settling_epochs=0, stop_epochs=3)
    fitted = concatnet.fit(noise, Settings(device="cpu", concatnet=schedule), held_out=held_out)
    errors = fitted.curve["validation"]
    assert len(errors) == np.argmin(errors) + 4 < 50
    test = dataset_of(noise.viewers[held_out], noise.videos[held_out], noise.ratings[held_out])
    stars_per_rating = 4 / np.ptp(noise.ratings)
    assert (rmse(fitted, test) * stars_per_rating) ** 2 == pytest.approx(min(errors), rel=1e-3)


def test_concatnet_proposes_from_a_shortlist_unless_the_filter_is_narrow(monkeypatch):
    monkeypatch.setattr(concatnet, "SHORTLIST", 30)
    dataset = planted()
    arrays = concatnet.fit(dataset, SETTINGS).arrays
    method, taste = ConcatNet(arrays), taste_of(dataset, 0)
    assert len(method.consider(taste, allowing(VIDEOS), VIDEOS).proposals) == 30
    others = np.setdiff1d(ROWS, arrays["shortlist"])
    assert set(method.consider(taste, allowing(VIDEOS, others, narrow=True), VIDEOS).proposals) == set(others)


@pytest.mark.parametrize(
    ("name", "signal", "key"), [("concatnet", "ratings", "viewers"), ("mf", "fractions", "offsets")]
)
def test_forgetting_wipes_the_viewers_row(name, signal, key):
    arrays = FITS[name](planted(signal), SETTINGS, None).arrays
    left = METHODS[name].forget(arrays, np.array([4], np.int32))[key]
    assert arrays[key][4].any()
    assert list(np.flatnonzero(~left.any(axis=1))) == [4]


@pytest.mark.parametrize(
    ("name", "measure", "bound"),
    [
        ("mf", "cosine", 0.895),
        ("concatnet", "cosine", 0.94),
        ("item_knn", "cosine", 0.945),
        ("item_knn", "correlation", 0.935),
        ("user_knn", "cosine", 0.955),
        ("user_knn", "correlation", 0.945),
    ],
)
def test_rmse_on_u1_without_seeing_the_test_fold(real_data, name, measure, bound):
    train, test = (read_ratings(real_data / "ml-100k", file) for file in ("u1.base", "u1.test"))
    assert rmse(FITS[name](train, Settings(knn_similarity=measure), None), test) <= bound


def test_concatnet_with_the_tutorials_settings_and_protocol(real_data):
    both, held_out = with_test_fold(real_data / "ml-100k")
    fitted = concatnet.fit(both, Settings(concatnet=TUTORIAL), held_out=held_out)
    assert rmse(fitted, read_ratings(real_data / "ml-100k", "u1.test")) <= 0.93
