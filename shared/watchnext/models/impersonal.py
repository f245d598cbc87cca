"""Methods that keep nothing about any one viewer."""

import numpy as np

from watchnext.models.method import Arrays


class Impersonal:
    """The viewer is worked out from their live history, so an erasure finds nothing to remove."""

    @staticmethod
    def forget(arrays: Arrays, viewers: np.ndarray) -> Arrays:
        return arrays
