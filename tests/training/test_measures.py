import numpy as np
import pytest

from watchnext.training.gate import judge, not_finite
from watchnext.training.measures import mean_and_error, measure_lists, measure_ratings
from watchnext.training.trial import Results


def test_measures_of_two_lists_worked_by_hand():
    lists = np.array([[0, 1, 2], [3, 0, -1]])
    upcoming = np.array([[2, 0, 5], [4, -2, -2]])
    fame = np.array([8, 4, 3, 2, 1, 1.0])

    scores = measure_lists(lists, upcoming, np.array(["a", "b"]), fame, catalogue=8)

    expected = {
        "ndcg": 0.25,
        "hr": 0.5,
        "precision": 1 / 3,
        "recall": 1 / 3,
        "coverage": 0.5,
        "popularity_bias": 2.5,
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    for name, value in expected.items():
        assert scores[f"{name}_interval"][0] <= value + 1e-9 <= scores[f"{name}_interval"][1] + 2e-9


def test_rmse():
    assert measure_ratings(np.array([1.0, 5]), np.array([2.0, 2]), ["a", "b"])["rmse"] == pytest.approx(
        5**0.5
    )


def test_intervals_hold_the_truth_when_a_viewers_cases_are_alike():
    random, viewers, held = np.random.default_rng(0), np.repeat(np.arange(60), 30), 0
    for _ in range(400):
        mean, error = mean_and_error(
            random.normal(size=60)[viewers] + random.normal(size=len(viewers)), viewers
        )
        held += abs(mean) < 1.96 * error
    assert 0.92 < held / 400 < 0.98


def results(new_hits, old_hits, cases=400):
    random = np.random.default_rng(0)
    lists = {
        name: (random.random((cases, 1)) < hits) * 1 for name, hits in (("new", new_hits), ("old", old_hits))
    }
    return Results(lists, np.ones((cases, 1), int), np.arange(cases) // 4)


@pytest.mark.parametrize(
    ("trial", "passes"),
    [
        (results(0.5, 0.3), True),
        (results(0.48, 0.5), True),
        (results(0.3, 0.5), False),
        (results(0, 1, 5), True),
    ],
)
def test_the_gate_stops_only_a_loss_beyond_noise(trial, passes):
    assert judge(trial, "new", "old").passed == passes


def test_numbers_that_are_not_finite_are_found():
    parts = {"a": {"x": np.ones(2), "y": np.ones(2, int)}, "b": {"x": np.float32([1, np.nan])}}
    assert not_finite(parts) == ["b"]
