"""A toy site in memory. Making it compiles or loads every kernel of the processor."""

from collections.abc import Sequence

from watchnext.events import Event
from watchnext.log.records import Erasure, Placed, Record
from watchnext.processing.processor import Processor
from watchnext.profiles import digest
from watchnext.settings import Settings
from watchnext.store.memory import MemoryStore
from watchnext.store.mirror import Mirror


def toy_site(settings: Settings, video_ids: Sequence[str] = ()) -> Mirror:
    ids = [*video_ids, *(f"toy {number}" for number in range(30))][:30]
    videos: list[dict[str, object]] = [{"video_id": one, "title": "toy", "channel": "toy"} for one in ids]
    videos[-1] |= {"series": "toy", "episode": 1}
    videos[-2] |= {"published_at": "1970-01-01T00:00:00Z", "duration_seconds": 1e9}
    events = [Event(str(user), one, 1, rating=1) for user in range(4) for one in ids[user : 4 + 4 * user]]
    events += [Event("0", ids[20], 1, "dislike"), Event("0", ids[21], 1, "impression")]
    events += [Event("0", ids[22], 1, watch_seconds=0)]
    records = [Record(1, videos=videos, events=events), Record(1, erasures=[Erasure(digest("3"), 1)])]
    processor = Processor(Mirror(MemoryStore()), settings, shards=1)
    for offset, record in enumerate(records):
        processor.apply({0: offset}, {0: offset + 1}, [Placed(0, offset, record)])
        processor.refresher.finish()
    return processor.mirror
