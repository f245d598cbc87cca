"""Each viewer group's popular and top-rated videos, shrunk toward the whole site's."""

from collections import defaultdict

import numpy as np
from scipy.sparse import csr_matrix, diags

from watchnext.models.method import Arrays, pack_texts
from watchnext.settings import Settings
from watchnext.training.dataset import Dataset
from watchnext.training.fitted import Fitted
from watchnext.training.lists import FEWEST_VIEWERS, list_arrays, most_viewed, row_of_entries
from watchnext.training.targets import choose_target
from watchnext.training.views import shrunk_means, view_matrix

# A group's own evidence counts for half when it has this much.
PRIOR_VIEWERS, PRIOR_RATINGS = 20, 8


def fit_popular(dataset: Dataset, settings: Settings, previous: Fitted | None = None) -> Fitted:
    seen = view_matrix(dataset, dataset.weights > 0)
    labels, members = _members(dataset, seen)
    overall = seen.getnnz(axis=0) / max(np.count_nonzero(seen.getnnz(axis=1)), 1)
    sizes = members.getnnz(axis=1) + PRIOR_VIEWERS
    lists = csr_matrix(diags(1 / sizes, shape=(len(sizes),) * 2) @ most_viewed(members, seen))
    return Fitted(_arrays(labels, overall, PRIOR_VIEWERS / sizes, lists), facts={"groups": len(labels)})


def fit_top_rated(dataset: Dataset, settings: Settings, previous: Fitted | None = None) -> Fitted:
    target = previous.checkpoint if previous else choose_target(dataset)
    # Where there are only views, their weights tell likes from the rest.
    marks = dataset.weights if target.kind == "views" else target.stars(dataset)
    known = ~np.isnan(marks)
    mean = marks[known].mean()
    overall = mean + shrunk_means(
        dataset.videos[known], marks[known] - mean, len(dataset.video_ids), PRIOR_RATINGS
    )
    marked = view_matrix(dataset, known & (np.ptp(marks[known]) > 0))  # equal marks rank nothing
    labels, members = _members(dataset, marked)
    lists = most_viewed(members, marked)
    if lists.nnz:
        excess = members @ view_matrix(dataset, np.where(known, marks - overall[dataset.videos], 0))
        excess.sort_indices()
        listed = np.asarray(excess[row_of_entries(lists), lists.indices]).ravel()
        lists.data = listed / (lists.data + PRIOR_RATINGS)
    arrays = _arrays(labels, overall, np.ones(len(labels)), lists)
    return Fitted(arrays, facts={"groups": len(labels)}, checkpoint=target)


def _members(dataset: Dataset, evidence: csr_matrix) -> tuple[list[str], csr_matrix]:
    """The groups that have enough viewers with evidence, and their matrix of groups × viewers."""
    active, viewers_of = evidence.getnnz(axis=1) > 0, defaultdict(list)
    for viewer, groups in dataset.groups.items():
        if active[viewer]:
            for label in set(groups):
                viewers_of[label].append(viewer)
    labels = sorted(label for label, viewers in viewers_of.items() if len(viewers) >= FEWEST_VIEWERS)
    viewers = np.array([viewer for label in labels for viewer in viewers_of[label]], np.int32)
    starts = np.cumsum([0, *(len(viewers_of[label]) for label in labels)])
    return labels, csr_matrix((np.ones(len(viewers)), viewers, starts), shape=(len(labels), len(active)))


def _arrays(labels: list[str], overall: np.ndarray, overall_shares: np.ndarray, lists: csr_matrix) -> Arrays:
    return list_arrays(lists) | {
        "labels": pack_texts(labels),
        "overall": overall.astype(np.float32),
        "overall_shares": overall_shares.astype(np.float32),
    }
