"""Every trained method's serving class, by name."""

from watchnext.models.candidate_net import CandidateNet
from watchnext.models.clusters import Clusters
from watchnext.models.concatnet import ConcatNet
from watchnext.models.groups import GroupPopular, GroupTopRated
from watchnext.models.item_knn import ItemKnn
from watchnext.models.method import Method
from watchnext.models.mf import MatrixFactorisation
from watchnext.models.user_knn import UserKnn
from watchnext.models.wals import Wals

METHODS: dict[str, type[Method]] = {
    "candidate_net": CandidateNet,
    "wals": Wals,
    "concatnet": ConcatNet,
    "mf": MatrixFactorisation,
    "item_knn": ItemKnn,
    "user_knn": UserKnn,
    "clusters": Clusters,
    "group_popular": GroupPopular,
    "group_top_rated": GroupTopRated,
}
