"""How each method in `watchnext.models.registry` is fitted."""

from collections.abc import Callable

from watchnext.settings import Settings
from watchnext.training.dataset import Dataset
from watchnext.training.fitted import Fitted
from watchnext.training.methods import (
    candidate_net,
    clusters,
    concatnet,
    groups,
    item_knn,
    mf,
    user_knn,
    wals,
)

FITS: dict[str, Callable[[Dataset, Settings, Fitted | None], Fitted]] = {
    "candidate_net": candidate_net.fit,
    "wals": wals.fit,
    "concatnet": concatnet.fit,
    "mf": mf.fit,
    "item_knn": item_knn.fit,
    "user_knn": user_knn.fit,
    "clusters": clusters.fit,
    "group_popular": groups.fit_popular,
    "group_top_rated": groups.fit_top_rated,
}
