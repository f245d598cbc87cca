"""The ranker as it is served, and the form in which its network reads the sources' columns."""

import msgspec
import numpy as np

from watchnext.live.jit import kernel, leaf
from watchnext.models.method import Arrays
from watchnext.models.network import Network

GAIN, MEAN, SCALE = range(3)  # the rows of `scales`. A gain of 0 marks a column that may be negative
MOST_DEVIATIONS, WITHIN_RANGE = 6.0, 3.0


@leaf
def _flattened(value: np.float32, gain: np.float32) -> np.float32:
    """Counts as logarithms, and models' scores as they are.

    A float's bits are its logarithm, with straight lines between the powers of two, and cost nothing.
    """
    bits = np.float32(np.float32(1) + max(value, np.float32(0)) * gain).view(np.int32)
    return np.float32(bits) * np.float32(2**-23) - np.float32(127) if gain else value


@kernel
def flatten(table: np.ndarray, gains: np.ndarray) -> np.ndarray:
    flattened = np.empty_like(table)
    for row in range(len(table)):
        for column in range(len(gains)):
            flattened[row, column] = _flattened(table[row, column], gains[column])
    return flattened


@kernel
def column_bounds(table: np.ndarray) -> np.ndarray:
    """The lowest and the highest of each column."""
    low, high = table[0].copy(), table[0].copy()
    for row in range(1, len(table)):
        for column in range(len(low)):
            low[column] = min(low[column], table[row, column])
            high[column] = max(high[column], table[row, column])
    bounds = np.empty((2, len(low)), np.float32)
    for column in range(len(low)):
        bounds[0, column], bounds[1, column] = low[column], high[column]
    return bounds


@kernel
def prepare(table: np.ndarray, bounds: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Each value twice: on the site's scale, and within the request's own range. Further columns are left out."""
    width, limit = scales.shape[1], np.float32(MOST_DEVIATIONS)
    inputs, stretch = np.empty((len(table), 2, width), np.float32), np.empty(width, np.float32)
    for column in range(width):
        stretch[column] = (
            (scales[SCALE, column] > 0) * WITHIN_RANGE / max(bounds[1, column] - bounds[0, column], 1e-20)
        )
    for row in range(len(table)):
        for column in range(width):
            flat = _flattened(table[row, column], scales[GAIN, column])
            inputs[row, 0, column] = min(
                max((flat - scales[MEAN, column]) * scales[SCALE, column], -limit), limit
            )
        for column in range(width):
            inputs[row, 1, column] = (table[row, column] - bounds[0, column]) * stretch[column]
    return inputs.reshape(len(table), 2 * width)


class Ranker:
    """Scores candidates from the columns of the sources that earned a place on this site."""

    def __init__(self, arrays: Arrays) -> None:
        self.columns = msgspec.json.decode(arrays["columns"].tobytes(), type=dict[str, tuple[str, ...]])
        self._scales, self._network = arrays["scales"], Network(arrays["network"])

    def __call__(self, table: np.ndarray) -> np.ndarray:
        return self._network(inputs=prepare(table, column_bounds(table), self._scales))
