"""Lists for the groups that a site puts its viewers in, such as `country:fr`."""

import numpy as np

from watchnext.live.tally import entries, look_up
from watchnext.models.impersonal import Impersonal
from watchnext.models.lists import VideoLists
from watchnext.models.method import Allowed, Arrays, Opinion, Taste, unpack_texts


class _GroupLists(Impersonal):
    """A group's score for a video is a share of its overall score, plus what the group's list adds."""

    def __init__(self, arrays: Arrays) -> None:
        self._rows = {label: row for row, label in enumerate(unpack_texts(arrays["labels"]))}
        self._overall, self._overall_shares = arrays["overall"], arrays["overall_shares"].tolist()
        self._lists = VideoLists(arrays)

    def consider(self, taste: Taste, allowed: Allowed, count: int) -> Opinion | None:
        groups = sorted({self._rows[label] for label in taste.groups if label in self._rows})
        if not groups:
            return None
        tally = self._lists.tally(
            np.array(groups, np.int32), np.full(len(groups), 1 / len(groups), np.float32)
        )
        share = sum(self._overall_shares[group] for group in groups) / len(groups)

        def score(rows: np.ndarray) -> np.ndarray:
            return share * self._overall.take(rows) + look_up(*tally, rows)

        listed, added = entries(*tally)
        return Opinion(allowed.best(share * self._overall.take(listed) + added, count, listed), score)


class GroupPopular(_GroupLists):
    """The share of the viewer's groups who watched each video."""


class GroupTopRated(_GroupLists):
    """Each video's mean stars in the viewer's groups."""
