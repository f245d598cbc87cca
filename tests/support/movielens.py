"""MovieLens 100K's u1 split, and the settings of the tutorial that ConcatNet comes from."""

import numpy as np

from support.planted import dataset_of
from watchnext.settings import ConcatNetSettings

TUTORIAL = ConcatNetSettings(
    embedding_size=50,
    embedding_spread=1,
    embedding_dropout=0.05,
    hidden_sizes=[512, 256],
    dropouts=[0.7, 0.35],
    learning_rate=0.01,
    weight_decay=0.5,
    batch_size=2000,
    epochs=100,
    settling_epochs=0,
    plateau_epochs=2,
    stop_epochs=5,
)


def read_ratings(folder, *names):
    """The files one after another, each in time order."""
    tables = [np.loadtxt(folder / name, np.int64) for name in names]
    rows = np.concatenate([table[np.argsort(table[:, 3], kind="stable")] for table in tables])
    return dataset_of(rows[:, 0] - 1, rows[:, 1] - 1, rows[:, 2], shape=(943, 1682))


def with_test_fold(folder):
    """The tutorial stops on the test fold: both folds, and which views to hold out."""
    both = read_ratings(folder, "u1.base", "u1.test")
    return both, np.arange(len(both.videos)) >= len(read_ratings(folder, "u1.base").videos)


def rmse(fitted, test):
    return float(np.sqrt(np.mean((fitted.predict_ratings(test.viewers, test.videos) - test.ratings) ** 2)))
