"""Cosine and correlation between videos or between viewers, one row at a time."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from watchnext.live.jit import kernel
from watchnext.live.top import top_allowed
from watchnext.training.dataset import Dataset
from watchnext.training.targets import Target
from watchnext.training.views import shrunk_means, views_since

Among = Literal["viewers", "videos"]
# Work grows with the square of a column's length, so each column keeps only its latest views.
COLUMN_LENGTH = 500
SHRINKAGE = 5.0  # added to the product of two norms, so that one shared view is not a perfect match
VOTERS, BASELINE_VOTE = 30, 0.1
PRIOR_RATINGS = 8
Sparse = tuple[np.ndarray, np.ndarray, np.ndarray]  # starts, indices, values


class Similarity(NamedTuple):
    """Between rows a and b: (a·b - shifts[a] shifts[b]) / (norms[a] norms[b] + SHRINKAGE)."""

    rows: Sparse
    columns: Sparse
    shifts: np.ndarray
    norms: np.ndarray


def compared_values(dataset: Dataset, among: Among, measure: str, target: Target) -> np.ndarray:
    """For each view: its weight, or for the correlation of ratings, its stars less its row's mean."""
    if measure == "cosine" or target.kind != "ratings":
        return dataset.weights
    rows, _, shape = _axes(dataset, among)
    stars = target.stars(dataset)
    rated = ~np.isnan(stars)
    return np.where(rated, stars - shrunk_means(rows[rated], stars[rated], shape[0], 1e-9)[rows], 0).round(4)


def shifts_and_norms(matrix: csr_matrix, measure: str) -> tuple[np.ndarray, np.ndarray]:
    """A correlation is the cosine of rows less their means, and those need not be made dense."""
    sums, squares = (
        np.asarray(part.sum(axis=1, dtype=np.float64)).ravel() for part in (matrix, matrix.power(2))
    )
    shifts = sums / np.sqrt(matrix.shape[1]) * (measure == "correlation")
    return shifts.astype(np.float32), np.sqrt(np.maximum(squares - shifts**2, 0)).astype(np.float32)


def similarity(dataset: Dataset, among: Among, measure: str, target: Target) -> Similarity:
    rows, columns, shape = _axes(dataset, among)
    values = compared_values(dataset, among, measure, target)
    kept = (values != 0) & (views_since(columns) < COLUMN_LENGTH)
    matrix = csr_matrix((values[kept], (rows[kept], columns[kept])), shape)
    return Similarity(_sparse(matrix), _sparse(matrix.T.tocsr()), *shifts_and_norms(matrix, measure))


def nearest(between: Similarity, count: int) -> csr_matrix:
    """Each row's most similar others, of those above 0."""
    size = len(between.norms)
    starts, others, values = _nearest(between, count)
    return csr_matrix((values, others, starts), (size, size))


def predict_ratings(
    dataset: Dataset, among: Among, measure: str, target: Target, viewers: np.ndarray, videos: np.ndarray
) -> np.ndarray:
    """The baseline, plus the similarity-weighted average of how far the nearest ratings were from theirs."""
    stars = target.stars(dataset)
    rated = ~np.isnan(stars)
    by, of, mean = dataset.viewers[rated], dataset.videos[rated], stars[rated].mean()
    # One more row than there are, so that row -1 has no bias.
    video_biases = shrunk_means(of, stars[rated] - mean, len(dataset.video_ids) + 1, PRIOR_RATINGS)
    residuals = stars[rated] - mean - video_biases[of]
    viewer_biases = shrunk_means(by, residuals, len(dataset.user_ids) + 1, PRIOR_RATINGS)
    residuals -= viewer_biases[by]

    rows, columns, shape = _axes(dataset, among)
    kept = views_since(columns[rated]) < COLUMN_LENGTH
    by_column = csr_matrix((residuals[kept], (columns[rated][kept], rows[rated][kept])), shape[::-1])
    asked_rows, asked_columns = (viewers, videos) if among == "viewers" else (videos, viewers)
    met = np.flatnonzero((viewers >= 0) & (videos >= 0))
    met = met[np.argsort(asked_rows[met], kind="stable")]
    predicted = mean + viewer_biases[viewers] + video_biases[videos]
    predicted[met] += weighted_averages(
        similarity(dataset, among, measure, target),
        _sparse(by_column),
        asked_rows[met].astype(np.int64),
        asked_columns[met],
        VOTERS,
    )
    return target.scale.from_stars(predicted)


def _axes(dataset: Dataset, among: Among) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
    viewers, videos = len(dataset.user_ids), len(dataset.video_ids)
    if among == "viewers":
        return dataset.viewers, dataset.videos, (viewers, videos)
    return dataset.videos, dataset.viewers, (videos, viewers)


def _sparse(matrix: csr_matrix) -> Sparse:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float32)


@kernel
def _compare(between: Similarity, row: int, scores: np.ndarray, marks: np.ndarray, found: np.ndarray) -> int:
    """List in `found` the rows that share a column with this one, mark them with it, and set their scores."""
    (starts, columns, values), (column_starts, rows, column_values), shifts, norms = between
    count = 0
    for at in range(starts[row], starts[row + 1]):
        for other_at in range(column_starts[columns[at]], column_starts[columns[at] + 1]):
            other = rows[other_at]
            if marks[other] != row:
                marks[other], scores[other], found[count] = row, 0, other
                count += 1
            scores[other] += values[at] * column_values[other_at]
    for other in found[:count]:
        scores[other] -= shifts[row] * shifts[other]
        scores[other] /= norms[row] * norms[other] + SHRINKAGE
    scores[row] = 0
    return count


@kernel
def _nearest(between: Similarity, count: int) -> Sparse:
    size = len(between.norms)
    scores, marks, found = np.empty(size, np.float32), np.full(size, -1, np.int32), np.empty(size, np.int32)
    found_scores, anyone = np.empty(size, np.float32), np.full(size, True)
    starts, filled = np.empty(size + 1, np.int64), 0
    others, values = np.empty(size * count, np.int32), np.empty(size * count, np.float32)
    for row in range(size):
        starts[row], shared = filled, _compare(between, row, scores, marks, found)
        for place in range(shared):
            found_scores[place] = scores[found[place]]
        for place in top_allowed(found_scores[:shared], found, anyone, count):
            if found_scores[place] > 0:
                others[filled], values[filled] = found[place], found_scores[place]
                filled += 1
    starts[size] = filled
    return starts, others[:filled], values[:filled]


@kernel
def weighted_averages(
    between: Similarity, by_column: Sparse, rows: np.ndarray, columns: np.ndarray, count: int
) -> np.ndarray:
    """For each cell, of its column's values in the `count` rows most like its own. `rows` must be sorted."""
    size, (starts, voters, values) = len(between.norms), by_column
    scores, marks, found = np.empty(size, np.float32), np.full(size, -1, np.int32), np.empty(size, np.int32)
    votes, anyone, averages = np.empty(size, np.float32), np.full(size, True), np.empty(len(rows), np.float32)
    for cell, row in enumerate(rows):
        if not cell or row != rows[cell - 1]:
            _compare(between, row, scores, marks, found)
        first, last = starts[columns[cell]], starts[columns[cell] + 1]
        for place, voter in enumerate(voters[first:last]):
            votes[place] = max(scores[voter], 0) if marks[voter] == row else 0
        total, weight = 0.0, BASELINE_VOTE
        for place in top_allowed(votes[: last - first], voters[first:last], anyone, count):
            total += votes[place] * values[first + place]
            weight += float(votes[place])
        averages[cell] = total / weight
    return averages
