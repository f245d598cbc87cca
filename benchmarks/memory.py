"""What Redis holds for a simulated site: `python -m benchmarks.memory`."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.figures import Figure, show, show_heading
from watchnext.events import Event, parse_events
from watchnext.log.records import Erasure, Placed, pack
from watchnext.processing.processor import Processor, read_offsets
from watchnext.processing.upkeep import Upkeep
from watchnext.profiles import digest
from watchnext.settings import Settings
from watchnext.simulator import Site
from watchnext.store.mirror import Mirror
from watchnext.store.redis import RedisStore
from watchnext_cli.servers.redis import RedisServer

NOW_MS, DAY_MS = 1_800_000_000_000, 86_400_000
KINDS = {b"u": "viewers", b"r": "rows", b"t": "top lists", b"v": "catalogue"}


class Filler:
    def __init__(self, store: RedisStore) -> None:
        self.store, self.processor = store, Processor(Mirror(store), Settings(), shards=1)
        self.upkeep = Upkeep(self.processor.refresher)

    def apply(self, kind: str, rows: list[Any]) -> None:
        for record, _ in pack(kind, rows):
            start = read_offsets(self.store, [0])[0]
            self.processor.apply({0: start}, {0: start + 1}, [Placed(0, start, record)])
            self.upkeep.shorten_feed()
        self.processor.refresher.finish()

    def megabytes(self) -> float:
        return int(self.store.info("memory")["used_memory"]) / 1e6


@contextmanager
def empty_redis() -> Iterator[Filler]:
    with (
        tempfile.TemporaryDirectory() as folder,
        RedisServer(Path(folder)) as server,
        closing(RedisStore(server.url, "watchnext", 60)) as store,
    ):
        store.connect()
        yield Filler(store)


def sizes(videos: int, viewers: int, events: int) -> None:
    show_heading(f"Redis memory, simulated: {events:,} events, {videos:,} videos, {viewers:,} viewers")
    site = Site(videos=videos, viewers=viewers, now_ms=NOW_MS)
    with empty_redis() as filler:
        filler.apply("videos", site.videos().to_dicts())
        for part in site.history(events).iter_slices(50_000):
            filler.apply("events", parse_events(msgspec.json.encode(part.to_dicts()), NOW_MS))
        counts, used = Counter[str](), Counter[str]()
        for key in filler.store.call("KEYS", "*"):
            kind = KINDS.get(key.split(b":")[2:][0] if key.count(b":") > 2 else b"", "feed and the rest")
            counts[kind] += 1
            used[kind] += filler.store.call("MEMORY", "USAGE", key, "SAMPLES", 0)
        show(Figure("used_memory", filler.megabytes(), "MB"))
        for kind, size in used.items():
            show(Figure(f"{kind}, {counts[kind]:,} keys", size / 1e6, "MB"))
            show(Figure(f"{kind}, each", size / counts[kind], "bytes"))


def one_time_viewers(days: int, viewers: int, kept_days: int) -> None:
    """Each watches three of 1,000 videos and never returns."""
    show_heading(f"Redis memory, simulated: {viewers:,} new viewers a day, kept for {kept_days} days")
    with empty_redis() as filler:
        for day in range(days):
            events = [
                Event(f"{day} {viewer}", str(viewer * step % 1000), day * DAY_MS)
                for viewer in range(viewers)
                for step in (1, 7, 13)
            ]
            filler.apply("events", events)
            if (idle := day - kept_days) >= 0:
                filler.apply(
                    "expiries", [Erasure(digest(f"{idle} {one}"), idle * DAY_MS) for one in range(viewers)]
                )
            if day % 10 == 9:
                show(Figure(f"used_memory on day {day + 1}", filler.megabytes(), "MB"))


if __name__ == "__main__":
    sizes(2000, 5000, 100_000)
    sizes(20_000, 50_000, 1_000_000)
    one_time_viewers(days=60, viewers=5000, kept_days=5)
