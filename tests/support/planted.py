"""Small simulated data sets with a pattern that every method should find."""

import numpy as np

from watchnext.models.method import Allowed, Taste
from watchnext.training.dataset import Dataset

TOPICS, VIEWERS, VIEWED_VIDEOS, VIDEOS = 4, 160, 80, 84  # the last videos have no views


def dataset_of(viewers, videos, ratings=np.nan, fractions=np.nan, weights=1, shape=None, groups=None):
    viewers, videos = np.asarray(viewers, np.int32), np.asarray(videos, np.int32)
    viewer_count, video_count = shape or (viewers.max() + 1, videos.max() + 1)
    return Dataset(
        [f"video{row}" for row in range(video_count)],
        [f"viewer{row}" for row in range(viewer_count)],
        viewers,
        videos,
        1000 * np.arange(len(videos), dtype=np.int64),
        *(np.full(len(videos), values, np.float32) for values in (ratings, fractions, weights)),
        groups=groups or {},
    )


def planted(signal="ratings"):
    """Viewer v and video w belong together when v and w are equal modulo TOPICS.

    Viewers mostly watch their own topic and like it more. `signal` is ratings, fractions or views.
    """
    random = np.random.default_rng(3)
    chances = np.where(np.arange(VIEWERS)[:, None] % TOPICS == np.arange(VIEWED_VIDEOS) % TOPICS, 0.6, 0.07)
    viewers, videos = np.nonzero(random.random(chances.shape) < chances)
    order = np.argsort(viewers / VIEWERS + random.random(len(viewers)))  # so that viewers keep arriving
    viewers, videos = viewers[order], videos[order]
    own_topic = viewers % TOPICS == videos % TOPICS
    liking = np.clip(np.where(own_topic, 0.85, 0.2) + random.normal(0, 0.1, len(viewers)), 0, 1)
    values = {
        "ratings": {"ratings": 1 + np.round(9 * liking)},
        "fractions": {"fractions": liking},
        "views": {},
    }
    groups = {viewer: [f"topic:{viewer % TOPICS}", "device:tv"] for viewer in range(VIEWERS)}
    return dataset_of(viewers, videos, shape=(VIEWERS, VIDEOS), groups=groups, **values[signal])


def first_part(dataset, share):
    end = int(share * len(dataset.videos))
    viewers = dataset.viewers[:end]
    groups = {viewer: labels for viewer, labels in dataset.groups.items() if viewer <= viewers.max()}
    values = (column[:end] for column in (dataset.ratings, dataset.fractions, dataset.weights))
    return dataset_of(viewers, dataset.videos[:end], *values, groups=groups)


def taste_of(dataset, viewer):
    own = dataset.viewers == viewer
    columns = (dataset.videos, dataset.weights, dataset.ratings, dataset.times_ms)
    return Taste(*(column[own] for column in columns), viewer, dataset.groups.get(viewer, ()))


def stranger(videos=(), ratings=np.nan, weights=1, groups=()):
    """Someone whom training has not met."""
    weights, ratings = (np.full(len(videos), values, np.float32) for values in (weights, ratings))
    return Taste(np.array(videos, np.int32), weights, ratings, np.zeros(len(videos), np.int64), groups=groups)


def allowing(size, rows=None, without=(), narrow=False):
    """Live numbers run against the rows, so that a mix-up of the two shows."""
    numbers = np.arange(size, dtype=np.int32)[::-1] + 3
    rows = np.setdiff1d(np.arange(size) if rows is None else rows, without).astype(np.int32)
    mask = np.zeros(size + 3, bool)
    mask[numbers[rows]] = True
    return Allowed(mask, numbers, rows if narrow else None)
