"""The simulated site's viewers."""

import numpy as np
import polars as pl

from watchnext.simulator import vocabulary as words
from watchnext.simulator.uploads import Uploads

FAVOURITE_TOPICS = 3
FAVOURITE_CHANNELS = 3
AGE_BAND_YEARS = 20
OLDEST = 75


class Audience:
    """Country and age shape a viewer's favourite topics, and those their favourite channels."""

    def __init__(self, count: int, uploads: Uploads, rng: np.random.Generator) -> None:
        self._rng = rng
        self._country = rng.integers(len(words.COUNTRIES), size=count)
        self._device = rng.integers(len(words.DEVICES), size=count)
        self._age = rng.triangular(13, 24, OLDEST, count).astype(int)
        self._activity = np.cumsum(rng.lognormal(0, 1, count))

        topics = len(words.TOPICS)
        of_country = rng.normal(size=(len(words.COUNTRIES), topics))
        of_age = rng.normal(0, 0.7, (OLDEST // AGE_BAND_YEARS + 1, topics))
        of_group = of_country[self._country] + of_age[self._age // AGE_BAND_YEARS]
        liking = of_group + rng.gumbel(size=(count, topics))
        self.topics = np.argsort(-liking, axis=1)[:, :FAVOURITE_TOPICS]

        wanted = self.topics[:, rng.integers(2, size=FAVOURITE_CHANNELS)].ravel()
        found = uploads.by_topic.draw(wanted, 0 * wanted, np.full_like(wanted, len(uploads.videos)), rng)
        self.channels = uploads.videos["channel"][found].reshape(count, FAVOURITE_CHANNELS)

    def __len__(self) -> int:
        return len(self._activity)

    def draw(self, count: int) -> np.ndarray:
        """Viewers, the keen ones more often."""
        return np.searchsorted(self._activity, self._rng.uniform(0, self._activity[-1], count))

    def frame(self) -> pl.DataFrame:
        favourite = pl.Series([topic.name for topic in words.TOPICS]).gather(self.topics[:, 0])
        return pl.select(
            user_id=user_ids(np.arange(len(self))),
            groups=pl.struct(
                country=pl.Series(words.COUNTRIES).gather(self._country),
                device=pl.Series(words.DEVICES).gather(self._device),
            ),
            interests=pl.concat_list(favourite),
            age=pl.Series(self._age),
        )


def user_ids(rows: np.ndarray) -> pl.Series:
    return "viewer-" + pl.Series(rows).cast(str)
