"""One scale for liking, so that the same priors and learning rates suit any site's ratings."""

from typing import NamedTuple

import numpy as np

FEWEST_STARS, MOST_STARS = 1.0, 5.0


class Stars(NamedTuple):
    """Maps a site's lowest and highest values to one and five stars."""

    lowest: float
    highest: float

    def to_stars(self, values: np.ndarray) -> np.ndarray:
        within = np.minimum(np.maximum(values, self.lowest), self.highest)
        stars_a_unit = (MOST_STARS - FEWEST_STARS) / (self.highest - self.lowest)
        return (within - self.lowest) * stars_a_unit + FEWEST_STARS

    def from_stars(self, stars: np.ndarray) -> np.ndarray:
        share = np.clip((stars - FEWEST_STARS) / (MOST_STARS - FEWEST_STARS), 0, 1)
        return self.lowest + share * (self.highest - self.lowest)


def stars_of_views(weights: np.ndarray) -> np.ndarray:
    """Where nothing finer is known, a view is the most stars and a dislike the fewest."""
    return np.where(weights > 0, np.float32(MOST_STARS), np.float32(FEWEST_STARS))
