"""Item-based neighbours: the videos most like those that the viewer has just watched."""

from watchnext.models.impersonal import Impersonal
from watchnext.models.lists import VideoLists
from watchnext.models.method import Allowed, Arrays, Opinion, Taste
from watchnext.models.recent import Recent

RECENT = Recent(count=16, decay=0.65)


class ItemKnn(Impersonal):
    def __init__(self, arrays: Arrays) -> None:
        self._neighbours = VideoLists(arrays)

    def consider(self, taste: Taste, allowed: Allowed, count: int) -> Opinion | None:
        return self._neighbours.opinion(*RECENT(taste), allowed, count)
