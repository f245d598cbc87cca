"""A processor driven by hand, with no service around it."""

from watchnext.events import Event
from watchnext.funnel.neighbors import neighbors
from watchnext.log.records import Erasure, Placed, Record
from watchnext.processing.processor import Processor
from watchnext.profiles import digest
from watchnext.settings import Settings
from watchnext.store import keys
from watchnext.store.memory import MemoryStore
from watchnext.store.mirror import Mirror
from watchnext.store.viewers import Viewer


def as_record(sent):
    return Record(1, events=[Event(one["user_id"], one["video_id"], one["timestamp"]) for one in sent])


def erasure(user_id, time_ms):
    return Record(1, erasures=[Erasure(digest(user_id), time_ms)])


def expiry(user_id, time_ms):
    return Record(1, expiries=[Erasure(digest(user_id), time_ms)])


class Replay:
    def __init__(self, store=None):
        self.store = store or MemoryStore()
        self.mirror = Mirror(self.store)
        self.processor = Processor(self.mirror, Settings(), shards=1)
        self.offset = 0

    def apply(self, *records):
        """As one batch."""
        start, self.offset = self.offset, self.offset + len(records)
        placed = [Placed(0, offset, record) for offset, record in enumerate(records, start)]
        assert self.processor.apply({0: start}, {0: self.offset}, placed)
        self.processor.refresher.finish()
        self.mirror.catch_up()
        return self

    def stored(self, user_id):
        return self.store.get([keys.viewer(digest(user_id))])[0]

    def videos_of(self, user_id):
        return [
            self.mirror.video_ids[video] for video in Viewer.unpack(self.stored(user_id)).entries["video"]
        ]

    def neighbors(self, video_id):
        return neighbors(self.mirror, video_id, 50)
