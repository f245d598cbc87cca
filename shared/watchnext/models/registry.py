"""Every trained method's serving class, by name."""

from watchnext.models.concatnet import ConcatNet
from watchnext.models.method import Method
from watchnext.models.wals import Wals

METHODS: dict[str, type[Method]] = {
    "wals": Wals,
    "concatnet": ConcatNet,
}
