"""The guarded scripts on a real Redis, under seeded crashes, rebalances, zombies and rewinds.

Before each command of one worker's, others may do whole steps on any partition. That is every way
in which a rebalance or a frozen worker can interleave with them.
"""

import random
from contextlib import closing, suppress

import pytest
import redis

from support.recount import START_MS, Recount, watches
from support.replaying import as_record, erasure
from watchnext.errors import Unavailable
from watchnext.funnel.neighbors import neighbors
from watchnext.log.records import Placed
from watchnext.processing import upkeep
from watchnext.processing.processor import Processor, read_offsets
from watchnext.settings import Settings
from watchnext.store import keys
from watchnext.store import redis as redis_store
from watchnext.store.mirror import Mirror

PARTITIONS = 2


class Worker(redis_store.RedisStore):
    def __init__(self, world):
        super().__init__(world.url, world.namespace, 30)
        self.world, self.processor = world, None

    def _send(self, *command):
        restarts = self.world.restarts
        self.world.meanwhile()
        if self.world.restarts != restarts:
            raise Unavailable("The connection broke.")
        reply = super()._send(*command)
        if self.world.happens(0.02):
            self.close()
            self.processor = self.processor if self.world.happens(0.5) else None  # a crash
            raise Unavailable("The reply was lost.")
        return reply

    def step(self, partition, duty):
        with suppress(Unavailable):
            self.connect()
            if not self.processor or self.processor.mirror.epoch != self.epoch:
                self.processor = Processor(Mirror(self), self.world.settings, PARTITIONS)
            if duty == "refresh":
                self.processor.refresher.step(
                    [partition] if self.world.happens(0.3) else range(PARTITIONS), work=4000
                )
            elif duty == "snapshot":
                upkeep.Upkeep(self.processor.refresher).shorten_feed()
            else:
                start = read_offsets(self, [partition])[partition]
                placed = self.world.log[partition][start : start + self.world.rng.randint(1, 3)]
                self.processor.apply({partition: start}, {partition: start + len(placed)}, placed)


class World:
    def __init__(self, url, namespace, seed):
        self.url, self.namespace, self.rng, self.settings = url, namespace, random.Random(seed), Settings()
        self.client, self.saved, self.calm = redis.Redis.from_url(url), {}, False
        self.restarts = 0
        self.idle = [Worker(self) for _ in range(3)]
        self.workers = list(self.idle)
        self.log, self.counted = [[] for _ in range(PARTITIONS)], []
        sent = watches(seed, 120, viewers=8, videos=12)
        for step, event in enumerate(sent):
            user_id, time_ms = event["user_id"], START_MS + 1000 * step
            records = self.log[int(user_id[1:]) % PARTITIONS]
            if self.happens(0.05):
                records.append(erasure(user_id, time_ms))
                self.counted = [one for one in self.counted if one["user_id"] != user_id]
            else:
                self.counted.append(event)
            earlier = [one for one in sent[:step] if one["user_id"] == user_id]
            records.append(as_record([event, *earlier[-1:]]))  # with a retry
        self.log = [[Placed(at, *one) for one in enumerate(records)] for at, records in enumerate(self.log)]

    def happens(self, chance):
        return not self.calm and self.rng.random() < chance

    def someone_steps(self):
        worker = self.idle.pop(self.rng.randrange(len(self.idle)))
        worker.step(
            self.rng.randrange(PARTITIONS), *self.rng.choices(["apply", "refresh", "snapshot"], [6, 5, 1])
        )
        self.idle.append(worker)

    def meanwhile(self):
        while self.idle and self.happens(0.25):
            self.someone_steps()
        if self.happens(0.01):
            self.saved = {key: self.client.dump(key) for key in self.client.keys(f"{self.namespace}:*")}
        if self.happens(0.004):
            self.restart_from(self.saved if self.happens(0.8) else {})

    def restart_from(self, saved):
        self.client.delete(f"{self.namespace}:head", *self.client.keys(f"{self.namespace}:*"))
        for key, value in saved.items():
            self.client.restore(key, 0, value)
        self.client.set(f"{self.namespace}:run", f"run_id:{self.rng.getrandbits(64):x}")
        for worker in self.workers:
            worker.close()
        self.restarts += 1

    def close(self):
        self.calm = True
        self.restart_from({})
        self.client.close()


@pytest.mark.parametrize("seed", range(25))
def test_any_interleaving_ends_equal_to_a_recount(redis_url, namespace, monkeypatch, seed):
    # A real restart takes too long to have hundreds, so the server's run_id is read from a key.
    run_id = f"(redis.call('GET', '{namespace}:run') or 'run_id:0')".encode()
    attach = redis_store.SCRIPTS["attach"].replace(b"redis.call('INFO', 'server')", run_id)
    monkeypatch.setitem(redis_store.SCRIPTS, "attach", attach)
    monkeypatch.setattr(upkeep, "MIN_FEED_BYTES", 0)
    with closing(World(redis_url, namespace, seed)) as world:
        for _ in range(80):
            world.someone_steps()
        world.calm, worker = True, world.idle[0]
        for partition, records in enumerate(world.log):
            worker.step(partition, "refresh")
            while read_offsets(worker, [partition])[partition] < len(records):
                worker.step(partition, "apply")
        worker.processor.refresher.finish()
        assert not any(worker.count_entries(keys.journal(shard)) for shard in range(PARTITIONS))
        recount, mirror = Recount(world.counted), Mirror(worker)
        for video in (f"v{number}" for number in range(12)):
            assert neighbors(mirror, video, 50) == recount.neighbors(video)
