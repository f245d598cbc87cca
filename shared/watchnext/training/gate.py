"""Whether a new model may replace what is being served."""

from typing import NamedTuple

import numpy as np

from watchnext.models.method import Arrays
from watchnext.training.measures import discounted_gains, mean_and_error
from watchnext.training.trial import Results

MIN_CASES = 20
NOISE = 2.5  # standard errors


class Verdict(NamedTuple):
    passed: bool
    words: str


def mean_gains(results: Results) -> dict[str, float]:
    watched = results.upcoming[:, 0]
    return {
        name: float(discounted_gains(lists, watched).mean())
        for name, lists in results.lists.items()
        if len(lists)
    }


def judge(results: Results, new: str, old: str) -> Verdict:
    """The new contender passes unless it loses by more than noise."""
    if (cases := len(results.viewers)) < MIN_CASES:
        return Verdict(True, f"too few recent views ({cases}) to compare it with {old}.")
    new_gains, old_gains = (
        discounted_gains(results.lists[name], results.upcoming[:, 0]) for name in (new, old)
    )
    gap, error = mean_and_error(new_gains - old_gains, results.viewers)
    # With a handful of viewers, the error over them can come out too small by chance.
    error = max(error, mean_and_error(new_gains - old_gains, np.arange(cases))[1])
    scores = f"NDCG@10 is {new_gains.mean():.3f}, against {old_gains.mean():.3f} for {old}, on {cases:,} recent views."
    return Verdict(gap >= -NOISE * error, scores)


def not_finite(parts: dict[str, Arrays]) -> list[str]:
    return [
        name
        for name, arrays in parts.items()
        if any(array.dtype.kind == "f" and not np.isfinite(array).all() for array in arrays.values())
    ]
