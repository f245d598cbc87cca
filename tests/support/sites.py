"""Small hand-made sites that share one running system, and sites in memory."""

import time
import zlib

from watchnext.funnel.funnel import Funnel
from watchnext.log.records import Placed, Record
from watchnext.processing.processor import Processor
from watchnext.settings import Settings
from watchnext.store.memory import MemoryStore
from watchnext.store.mirror import Mirror

LONG_AGO = 1_600_000_000


def names(stem, count):
    return [f"{stem}{number}" for number in range(count)]


class Site:
    """A corner of a system: its ids get a prefix, and its lists a filter on a category of its own.

    Sending the same things again changes nothing.
    """

    ID_PARAMETERS = ("user_id", "video_id", "history", "exclude")

    def __init__(self, system, name):
        self.system, self.prefix = system, f"{zlib.crc32(name.encode()):x}/"
        self._clock = LONG_AGO

    def _own(self, fields):
        def own(value):
            return [own(one) for one in value] if isinstance(value, list) else self.prefix + value

        return {
            name: own(value) if value and name in (*self.ID_PARAMETERS, "follows") else value
            for name, value in fields.items()
        }

    def videos(self, *ids, categories=(), **fields):
        rows = [{"video_id": one, "categories": [self.prefix, *categories], **fields} for one in ids]
        self.system.post("videos", list(map(self._own, rows)))

    def series(self, name, *places, **fields):
        """Episodes at these (season, episode) places, posted backwards. Returns their ids in order."""
        ids = [f"{name}-{season}-{episode}" for season, episode in places]
        for one, (season, episode) in reversed(list(zip(ids, places, strict=True))):
            self.videos(one, series=self.prefix + name, season=season, episode=episode, **fields)
        return ids

    def user(self, user_id, **fields):
        self.system.post("users", self._own({"user_id": user_id, **fields}))

    def events(self, users, videos, **fields):
        """Each of the users does the same with each of the videos, in order."""
        rows = []
        for user in [users] if isinstance(users, str) else users:
            for video in [videos] if isinstance(videos, str) else videos:
                self._clock += 1
                rows.append(
                    self._own({"user_id": user, "video_id": video, "timestamp": self._clock, **fields})
                )
        self.system.send(rows)

    def settle(self):
        self.system.settle()

    def page(self, route, **parameters):
        reply = self.system.post(route, {"category": self.prefix, **self._own(parameters)})
        for item in reply["items"]:
            item["video_id"] = item["video_id"].removeprefix(self.prefix)
        return reply

    def items(self, route, **parameters):
        return {item["video_id"]: item for item in self.page(route, **parameters)["items"]}

    def ids(self, route, **parameters):
        return [item["video_id"] for item in self.page(route, **parameters)["items"]]

    def pages(self, route, **parameters):
        cursor = None
        while True:
            page = self.page(route, cursor=cursor, **parameters)
            yield [item["video_id"] for item in page["items"]]
            if not (cursor := page["next"]):
                return

    def neighbors(self, video_id):
        reply = self.system.get("neighbors", video_id=self.prefix + video_id)
        return reply["viewers"], {
            item["video_id"].removeprefix(self.prefix): item["co_views"] for item in reply["items"]
        }


def funnel_over(videos, events):
    """A funnel in memory, with these applied."""
    store, settings = MemoryStore(), Settings()
    processor = Processor(Mirror(store), settings, shards=1)
    processor.apply({0: 0}, {0: 1}, [Placed(0, 0, Record(1, videos=videos, events=events))])
    processor.refresher.step([0])
    return Funnel(Mirror(store), settings)


def days_ago(days):
    return time.time() - days * 86400
