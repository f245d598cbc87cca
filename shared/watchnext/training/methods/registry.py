"""How each method in `watchnext.models.registry` is fitted."""

from collections.abc import Callable

from watchnext.settings import Settings
from watchnext.training.dataset import Dataset
from watchnext.training.fitted import Fitted
from watchnext.training.methods import concatnet, wals

FITS: dict[str, Callable[[Dataset, Settings, Fitted | None], Fitted]] = {
    "wals": wals.fit,
    "concatnet": concatnet.fit,
}
