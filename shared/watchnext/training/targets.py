"""What the models of liking learn: ratings, else watched fractions, else the views themselves."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from watchnext.models.stars import Stars, stars_of_views
from watchnext.training.dataset import Dataset

# A handful of ratings on a busy site says less than its views do.
ENOUGH_SHARE, ENOUGH_COUNT = 0.05, 10_000


@dataclass(frozen=True)
class Target:
    kind: Literal["ratings", "fractions", "views"]
    scale: Stars

    def stars(self, dataset: Dataset) -> np.ndarray:
        """For each view; NaN where it has no value of this kind."""
        if self.kind == "views":
            return stars_of_views(dataset.weights)
        return self.scale.to_stars(dataset.ratings if self.kind == "ratings" else dataset.fractions)


def choose_target(dataset: Dataset) -> Target:
    """The first kind that enough views have, and that varies."""
    for kind, values in (("ratings", dataset.ratings), ("fractions", dataset.fractions)):
        known = values[~np.isnan(values)]
        if len(known) >= max(2, min(ENOUGH_SHARE * len(values), ENOUGH_COUNT)) and known.min() < known.max():
            return Target(kind, Stars(float(known.min()), float(known.max())))  # type: ignore[arg-type]
    return Target("views", Stars(0, 1))
