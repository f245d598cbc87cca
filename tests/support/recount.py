"""What the system should hold, counted slowly from the events that it acknowledged."""

from collections import Counter, defaultdict

import numpy as np

START_MS = 1_700_000_000_000


def watches(seed, count, *, viewers=60, videos=40, prefix="", start_ms=START_MS):
    """Simulated plain watches with repeats, a second apart, as HTTP takes them."""
    rng = np.random.default_rng(seed)
    pairs = zip(rng.integers(viewers, size=count), (rng.random(count) ** 2 * videos).astype(int), strict=True)
    return [
        {
            "user_id": f"{prefix}u{viewer}",
            "video_id": f"{prefix}v{video}",
            "timestamp": start_ms + 1000 * step,
        }
        for step, (viewer, video) in enumerate(pairs)
    ]


def ml_100k(real_data):
    """In time order, as HTTP takes them."""
    rows = np.loadtxt(real_data / "ml-100k/u.data", np.int64)
    return [
        {"user_id": str(user), "video_id": str(video), "rating": rating, "timestamp": seconds}
        for user, video, rating, seconds in rows[np.argsort(rows[:, 3], kind="stable")].tolist()
    ]


class Recount:
    """Of events that are all views."""

    def __init__(self, events):
        self.viewers, self.videos = defaultdict(set), defaultdict(set)
        for event in events:
            self.viewers[event["video_id"]].add(event["user_id"])
            self.videos[event["user_id"]].add(event["video_id"])
        self.views = sum(map(len, self.viewers.values()))

    def neighbors(self, video, count=50):
        own, shared = self.viewers.get(video, ()), Counter()
        for viewer in own:
            shared.update(self.videos[viewer])
        items = [
            {
                "video_id": other,
                "jaccard": both / (len(own) + len(self.viewers[other]) - both),
                "co_views": both,
            }
            for other, both in shared.items()
            if other != video
        ]
        items.sort(key=lambda item: (-item["jaccard"], item["video_id"].encode()))
        return {"viewers": len(own), "items": items[:count]}

    def check(self, api, videos=None):
        """At lag 0, the neighbours of these videos or of all. Returns the status."""
        status = api.settle()
        for video in videos or self.viewers:
            found, expected = api.get("neighbors", video_id=video, count=50), self.neighbors(video)
            assert found == expected, f"video {video}: {found} where a recount gives {expected}"
        return status
