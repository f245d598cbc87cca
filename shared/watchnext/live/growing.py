"""Arrays that are appended to."""

import numpy as np


def with_room(array: np.ndarray, length: int, fill: int = 0) -> np.ndarray:
    """The array if it is that long, else a copy with room to spare, so that appending stays cheap."""
    if length <= len(array):
        return array
    longer = np.full((length + length // 4, *array.shape[1:]), fill, array.dtype)
    longer[: len(array)] = array
    return longer
