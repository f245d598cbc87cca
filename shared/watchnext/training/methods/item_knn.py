"""Finding each video's nearest neighbours."""

from functools import partial

from watchnext.settings import Settings
from watchnext.training.dataset import Dataset
from watchnext.training.fitted import Fitted
from watchnext.training.lists import list_arrays
from watchnext.training.neighbours import nearest, predict_ratings, similarity
from watchnext.training.targets import choose_target

NEIGHBOURS = 50


def fit(dataset: Dataset, settings: Settings, previous: Fitted | None = None) -> Fitted:
    target = previous.checkpoint if previous else choose_target(dataset)
    measure = settings.knn_similarity
    arrays = list_arrays(nearest(similarity(dataset, "videos", measure, target), NEIGHBOURS))
    predict = partial(predict_ratings, dataset, "videos", measure, target)
    return Fitted(arrays, predict_ratings=predict if target.kind == "ratings" else None, checkpoint=target)
