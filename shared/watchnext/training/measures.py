"""How good a run of lists was, with intervals that allow for one viewer making many of the cases."""

from collections.abc import Sequence
from typing import Any

import numpy as np

MEASURES = {
    "ndcg": "NDCG@{k}",
    "hr": "HR@{k}",
    "precision": "precision@{k}",
    "recall": "recall@{k}",
    "coverage": "coverage",
    "popularity_bias": "popularity bias",
    "rmse": "RMSE",
}
Z_95 = 1.96
RESAMPLINGS = 40


def mean_and_error(values: np.ndarray, viewers: np.ndarray) -> tuple[float, float]:
    """The mean over cases, and its standard error when viewers are what is sampled."""
    mean, groups = values.mean(), np.unique(viewers, return_inverse=True)[1]
    residuals = np.bincount(groups, values - mean)
    variance = (residuals**2).sum() * len(residuals) / max(len(residuals) - 1, 1)
    return float(mean), float(np.sqrt(variance) / len(values))


def discounted_gains(lists: np.ndarray, watched: np.ndarray) -> np.ndarray:
    """Each case's NDCG, given its one next video. `lists` has a row for each case, padded with -1."""
    return (lists == watched[:, None]) @ (1 / np.log2(np.arange(lists.shape[1]) + 2))


def _with_interval(name: str, mean: float, error: float) -> dict[str, Any]:
    return {name: mean, f"{name}_interval": [max(mean - Z_95 * error, 0.0), mean + Z_95 * error]}


def measure_lists(
    lists: np.ndarray, upcoming: np.ndarray, viewers: np.ndarray, fame: np.ndarray, catalogue: int
) -> dict[str, Any]:
    """`upcoming` holds each case's next k views, padded with -2. `fame` is each video's count of viewers."""
    gains = discounted_gains(lists, upcoming[:, 0])
    found = np.array([np.isin(one, wanted).sum() for one, wanted in zip(lists, upcoming, strict=True)])
    shown_fame = (fame[lists] * (lists >= 0)).sum(1) / np.maximum((lists >= 0).sum(1), 1)
    by_case = {
        "ndcg": gains,
        "hr": (gains > 0).astype(float),
        "precision": found / lists.shape[1],
        "recall": found / (upcoming >= 0).sum(1),
        "popularity_bias": shown_fame / fame[upcoming[:, 0]].mean(),
    }
    scores = _coverage(lists, viewers, catalogue)
    for name, values in by_case.items():
        scores |= _with_interval(name, *mean_and_error(values, viewers))
    return scores


def _coverage(lists: np.ndarray, viewers: np.ndarray, catalogue: int) -> dict[str, Any]:
    """Not a mean, so its spread is that over resamplings of the viewers."""

    def covered(cases: np.ndarray | slice) -> float:
        return np.count_nonzero(np.bincount(lists[cases].ravel() + 1)[1:]) / catalogue

    groups, random = np.unique(viewers, return_inverse=True)[1], np.random.default_rng(0)
    draws = [covered(random.poisson(1, groups.max() + 1)[groups] > 0) for _ in range(RESAMPLINGS)]
    return _with_interval("coverage", covered(slice(None)), float(np.std(draws)))


def measure_ratings(predicted: np.ndarray, ratings: np.ndarray, viewers: Sequence[str]) -> dict[str, Any]:
    mean, error = mean_and_error((predicted - ratings).astype(float) ** 2, np.array(viewers))
    return _with_interval("rmse", mean**0.5, error / (2 * mean**0.5) if mean else 0.0)


def as_cell(scores: dict[str, Any], measure: str) -> str:
    if measure not in scores:
        return ""
    return f"{scores[measure]:.3f} ±{scores[f'{measure}_interval'][1] - scores[measure]:.3f}"
