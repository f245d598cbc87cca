"""Seeded faults under load, on real Kafka and Redis."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count

import httpx
import redis

from support.cluster import disk_full, frozen
from support.outsider import produce
from support.recount import Recount
from support.stored_models import save_model
from support.system import wait_for
from watchnext.fields import now_ms
from watchnext.models.shelved import ShelvedModels
from watchnext.shelf import Folder

VIDEOS = 200
BATCH_EVENTS, BATCH_SECONDS = 20, 0.1
PATIENCE_SECONDS = 10  # for any reply: a hang is a failure
HOLD_SECONDS = (0.2, 1, 2, 8)  # the longest outlasts a Faust worker's session


class Chaos:
    def __init__(self, cluster, kafka, store, seed):
        self.cluster, self.kafka, self.store, self.seed = cluster, kafka, store, seed
        self.rng = random.Random(seed)
        self.models = ShelvedModels(Folder(cluster.folder / "data" / "models"))
        self.acknowledged, self.erased, self.tally = [], set(), Counter()
        self.slowest_seconds = 0
        self.running, self.api_faults = True, 0  # odd while the API is itself the victim

    def run(self, faults):
        with ThreadPoolExecutor() as pool:
            load = [pool.submit(self.write), pool.submit(self.read)]
            try:
                deck = []
                for number in range(faults):
                    deck = deck or self.rng.sample(list(self.faults().items()), len(self.faults()))
                    name, fault = deck.pop()
                    print(f"{time.strftime('%T')} fault {number + 1}: {name}", flush=True)
                    fault()
                    if self.rng.random() < 0.5:  # otherwise the next fault strikes during the recovery
                        self.recover()
                    for job in load:
                        assert not job.done(), job.result()
                self.recover()
            finally:
                self.running = False
        for job in load:
            job.result()

    def recover(self):
        for service in self.cluster.services:
            service.wait()

    def recount(self):
        return Recount(event for event in self.acknowledged if event["user_id"] not in self.erased)

    def until_acknowledged(self, verb, route, **request):
        """As a site does. Even the last request is seen through, so that what is stored is known."""

        def attempt():
            with suppress(httpx.TransportError):
                reply = self.cluster.ingest.http.request(verb, route, timeout=PATIENCE_SECONDS, **request)
                assert reply.status_code in (200, 202, 503), reply.text
                self.tally[f"ingest {reply.status_code}"] += 1
                return reply.is_success

        wait_for(attempt, 180)

    def write(self):
        rng = random.Random(self.seed)
        for step in count():
            if not self.running:
                return
            # Viewers come and go, so that most events are new views, whose loss would show.
            viewers = (f"u{step + rng.randrange(50)}" for _ in range(BATCH_EVENTS))
            events = [
                {"user_id": one, "video_id": f"v{rng.randrange(VIDEOS)}", "timestamp": now_ms()}
                for one in viewers
            ]
            events += rng.sample(self.acknowledged, min(len(self.acknowledged), 3))
            self.until_acknowledged("POST", "/v1/events", json=events)
            self.acknowledged += events[:BATCH_EVENTS]
            if step and rng.random() < 0.03:
                self.until_acknowledged(
                    "DELETE", "/v1/users", params={"user_id": (gone := f"u{rng.randrange(step)}")}
                )
                self.erased.add(gone)
            time.sleep(BATCH_SECONDS)

    def read(self):
        while self.running:
            faults, began = self.api_faults, time.monotonic()
            asked = {"user_id": self.acknowledged[-1]["user_id"] if self.acknowledged else "new"}
            try:
                reply = self.cluster.api.http.get("/v1/playlist", params=asked, timeout=PATIENCE_SECONDS)
            except httpx.TransportError:
                if self.api_faults == faults and not faults % 2:
                    raise
            else:
                assert reply.status_code == 503 or (reply.status_code == 200 and reply.json()["items"]), (
                    reply.text
                )
                self.tally[f"playlist {reply.status_code}"] += 1
                if self.api_faults == faults and not faults % 2:
                    self.slowest_seconds = max(self.slowest_seconds, time.monotonic() - began)
            time.sleep(0.1)

    def faults(self):
        victims = ("ingest", "api", "processor", "trainer", "kafka", "redis")
        faults = {
            f"{how} {name}": partial(self.strike, how, name)
            for name in victims
            for how in ("kill", "stop", "freeze")
        }
        others = (self.add_worker, self.remove_worker, self.wipe_redis, self.fill_redis, self.rebuild)
        others += (self.fill_trainers_disk, self.fill_brokers_disk, self.send_garbage, self.corrupt_model)
        return faults | {fault.__name__.replace("_", " "): fault for fault in others}

    def hold(self):
        time.sleep(self.rng.choice(HOLD_SECONDS))

    def having(self, role):
        return [service for service in self.cluster.services if service.role == role]

    @contextmanager
    def api_excused(self, excused):
        self.api_faults += excused
        yield
        if excused:
            self.cluster.api.command.wait_for(self.api_listens)
        self.api_faults += excused

    def api_listens(self):
        with suppress(httpx.TransportError):
            return self.cluster.api.http.get("/healthz").is_success

    def strike(self, how, name):
        server = {"kafka": self.kafka, "redis": self.store}.get(name)
        victim = server or self.rng.choice(self.having(name))
        assert victim.running(), f"{name} ended by itself"
        with self.api_excused(name == "api"):
            if how == "freeze":
                with frozen(victim.pid):
                    return self.hold()
            getattr(victim, how)()
            self.hold()
            victim.start() if server else victim.launch()

    def add_worker(self):
        if len(self.having("processor")) == 3:
            self.remove_worker()
        self.cluster.add("processor")
        self.hold()

    def remove_worker(self):
        if len(self.having("processor")) == 1:
            self.cluster.add("processor").wait()
        self.cluster.remove(self.rng.choice(self.having("processor")))
        self.hold()

    def wipe_redis(self):
        with redis.Redis.from_url(self.store.url) as client:
            client.flushall()
        self.hold()

    def fill_redis(self):
        with redis.Redis.from_url(self.store.url) as client:
            client.config_set("maxmemory", client.info("memory")["used_memory"] - 100_000)
            self.hold()
            client.config_set("maxmemory", 0)

    def rebuild(self):
        assert self.cluster.api.call("POST", "rebuild").status_code in (202, 503)
        self.hold()

    def fill_trainers_disk(self):
        self.cluster.trainer.wait()
        with disk_full(self.cluster.trainer.pid):
            time.sleep(2)

    def fill_brokers_disk(self):
        with disk_full(self.kafka.pid):
            time.sleep(2)
        self.kafka.kill()  # Kafka gives up a disk that has failed
        self.kafka.start()

    def send_garbage(self):
        garbage = [(self.rng.randbytes(4), b"\xff" + self.rng.randbytes(size)) for size in (0, 100, 100_000)]
        produce(self.kafka.servers, "chaos.events", garbage)
        self.tally["garbage"] += len(garbage)

    def corrupt_model(self):
        for damaged in (True, False):
            card = save_model(self.models, str(time.time_ns()))
            if damaged:
                self.models.shelf.write(card.arrays_name, self.rng.randbytes(100))
            self.models.publish(card.version)
            time.sleep(1)
