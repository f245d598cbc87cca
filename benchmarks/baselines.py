"""Other ways to keep a site's neighbours: sorted sets written plainly, and refitting a model."""

import tempfile
import time
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
import redis
from implicit.nearest_neighbours import CosineRecommender
from implicit.utils import ParameterWarning
from scipy.sparse import csr_matrix

from benchmarks.cpu import cost_of, with_children
from benchmarks.figures import Figure, Figures
from benchmarks.sites import SiteLog
from benchmarks.targets import PLAIN_BYTES, PLAIN_RATE, REFIT
from watchnext_cli.servers.redis import RedisServer

TIMED_EVENTS = 300


def plain_co_views(site: SiteLog) -> Figures:
    """The whole log's counts in sorted sets, then one ZINCRBY a pair for an even sample of its events."""
    views = site.events.select("user_id", "video_id").unique(maintain_order=True)
    histories, timed = defaultdict(list), []
    for place, (user_id, video_id) in enumerate(views.iter_rows()):
        if place % (len(views) // TIMED_EVENTS) == 0:
            timed.append((video_id, list(histories[user_id])))
        histories[user_id].append(video_id)
    pairs = views.join(views, on="user_id").filter(pl.col("video_id") != pl.col("video_id_right"))
    counts = pairs.group_by("video_id", "video_id_right").len().group_by("video_id").agg(pl.all())
    with (
        tempfile.TemporaryDirectory() as folder,
        RedisServer(Path(folder)) as server,
        redis.Redis.from_url(server.url) as client,
    ):
        client.config_set("save", "")  # one snapshot would outweigh the small sample
        before = client.info("memory")["used_memory"]
        for video_id, others, shared in counts.iter_rows():
            client.zadd(video_id, dict(zip(others, shared, strict=True)))
        size = client.info("memory")["used_memory"] - before
        with cost_of({"writer": time.process_time, "redis": with_children(server.pid)}) as cost:
            for video_id, earlier in timed:
                pipeline = client.pipeline(transaction=False)
                for other in earlier:
                    pipeline.zincrby(video_id, 1, other).zincrby(other, 1, video_id)
                pipeline.execute()
    yield Figure(PLAIN_RATE, len(timed) / cost.cpu_seconds, "events a CPU-second")
    yield Figure(PLAIN_BYTES, size / len(site.events), "bytes an event")


def item_knn_refit(site: SiteLog) -> Figures:
    """The fit alone, with implicit's defaults: the least that an event waits in a system that refits."""
    rows = site.events.select(pl.col("user_id", "video_id").rank("dense") - 1).drop_nulls().unique()
    views = csr_matrix((np.ones(len(rows)), (rows["user_id"].to_numpy(), rows["video_id"].to_numpy())))
    with warnings.catch_warnings(action="ignore", category=ParameterWarning), cost_of({}) as cost:
        CosineRecommender().fit(views, show_progress=False)
    yield Figure(REFIT, cost.seconds * 1000, "ms")
