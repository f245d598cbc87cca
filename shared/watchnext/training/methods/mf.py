"""Fitting the matrix factorisation, which is the default model of ratings."""

from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from watchnext.models.method import Arrays
from watchnext.models.mf import normal_equations
from watchnext.models.stars import FEWEST_STARS, Stars
from watchnext.settings import Settings
from watchnext.training.dataset import Dataset
from watchnext.training.fitted import Fitted
from watchnext.training.methods.mf_side import Side
from watchnext.training.targets import Target, choose_target
from watchnext.training.vectors import MOST_QUERIES, index_vectors
from watchnext.training.views import view_matrix

SWEEPS, RESUMED_SWEEPS = 14, 5
LEAST_NOISE = 0.01  # in squared stars; data without any would make the equations singular


class Checkpoint(NamedTuple):
    target: Target
    noise: float
    sides: list[tuple[np.ndarray, np.ndarray, np.ndarray]]  # informed rows, their means and their variances


def fit(dataset: Dataset, settings: Settings, previous: Fitted | None = None, sweeps: int = SWEEPS) -> Fitted:
    target = previous.checkpoint.target if previous else choose_target(dataset)
    stars = target.stars(dataset)
    counted = ~np.isnan(stars)
    # Where there are only views, each is set against one video's worth of the whole catalogue.
    views_of = np.bincount(dataset.viewers, minlength=len(dataset.user_ids))
    against = len(stars) if target.kind == "views" else 0
    total = int(counted.sum()) + against
    mean = (stars[counted].sum(dtype=np.float64).item() + against * FEWEST_STARS) / total
    centred, unwatched_stars = np.where(counted, stars - mean, 0), FEWEST_STARS - mean
    squares = np.square(centred).sum(dtype=np.float64).item() + against * unwatched_stars**2
    matrices = [view_matrix(dataset, values) for values in (np.ones_like(stars), counted, centred)]
    each_video = np.full(len(dataset.video_ids), bool(against) / len(dataset.video_ids))

    with threadpool_limits(1, "blas"):  # the matrices are thin, and threads only slow them
        viewers = Side(matrices, views_of * bool(against), seed=0)
        videos = Side([matrix.T.tocsr() for matrix in matrices], each_video, seed=1)
        noise = max(squares / total, LEAST_NOISE)
        if previous:
            noise, sweeps = previous.checkpoint.noise, RESUMED_SWEEPS
            for side, earlier in zip((viewers, videos), previous.checkpoint.sides, strict=True):
                side.resume(*earlier)
        curve = []
        for _ in range(sweeps):
            for side, other in ((videos, viewers), (viewers, videos)):
                side.learn_prior()
                error = side.solve(other, noise, unwatched_stars)
            used_noise, noise = noise, max((squares + error) / total, LEAST_NOISE)
            curve.append(noise)

    video_vectors = videos.vectors()
    video_vectors[:, -1] += mean
    viewer_vectors = np.column_stack([viewers.means, np.ones_like(viewers.means[:, 0])])
    arrays, facts = index_vectors(
        video_vectors, np.random.default_rng(0).permutation(viewer_vectors)[:MOST_QUERIES]
    )
    arrays |= _fold_in_arrays(viewers, videos, video_vectors, target, used_noise)
    predict = partial(_predict, _with_average(viewer_vectors), _with_average(video_vectors), target.scale)
    return Fitted(
        arrays,
        {"training": curve},
        facts | {"target": target.kind},
        predict if target.kind == "ratings" else None,
        Checkpoint(target, noise, [side.learned() for side in (viewers, videos)]),
    )


def _fold_in_arrays(viewers: Side, videos: Side, vectors: np.ndarray, target: Target, noise: float) -> Arrays:
    arrays = {
        "variances": videos.vector_variances(),
        "pulls": viewers.directions @ viewers.weights[2:],
        "prior": viewers.weights[:2],
        "precision": viewers.precision * noise,
    }
    if target.kind == "ratings":
        arrays["scale"] = np.array(target.scale)
    elif target.kind == "fractions":
        arrays["offsets"] = viewers.means - viewers.expected()
    else:
        fewest = np.full(len(vectors), FEWEST_STARS)
        equations = normal_equations(vectors.astype(np.float64), arrays["variances"], fewest)
        arrays["unwatched"] = equations / len(vectors)
    return {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}


def _with_average(vectors: np.ndarray) -> np.ndarray:
    """Row -1 stands for one that was not met."""
    return np.vstack([vectors, vectors.mean(axis=0)])


def _predict(
    viewer_vectors: np.ndarray,
    video_vectors: np.ndarray,
    scale: Stars,
    viewers: np.ndarray,
    videos: np.ndarray,
) -> np.ndarray:
    return scale.from_stars(np.einsum("ri,ri->r", viewer_vectors[viewers], video_vectors[videos]))
