"""Short here. `make chaos` sets CHAOS_FAULTS, and CHAOS_SEED picks another run."""

import os

import pytest

from support.chaos import VIDEOS, Chaos
from support.cluster import Cluster
from support.system import wait_for
from watchnext_cli.servers.kafka import KafkaServer
from watchnext_cli.servers.redis import RedisServer

FAULTS, SEED = int(os.environ.get("CHAOS_FAULTS", "6")), int(os.environ.get("CHAOS_SEED", "0"))


@pytest.mark.timeout(600 + 60 * FAULTS)
def test_after_any_faults_the_state_equals_a_recount_of_the_acknowledged_events(tmp_path):
    settings = {"namespace": "chaos", "archive_every": 2, "kafka_keep": 10}
    with (
        KafkaServer(tmp_path) as kafka,
        RedisServer(tmp_path) as store,
        Cluster(tmp_path, kafka=kafka.servers, redis=store.url, **settings) as cluster,
    ):
        cluster.ingest.post("videos", [{"video_id": f"v{number}"} for number in range(VIDEOS)])
        chaos = Chaos(cluster, kafka, store, SEED)
        chaos.run(FAULTS)
        recount = chaos.recount()
        assert recount.check(cluster.api)["views"] == recount.views > 0
        cluster.api.post("rebuild")
        assert recount.check(cluster.api)["views"] == recount.views
        wait_for(lambda: cluster.api.settle()["healthy"])
    print(
        f"{FAULTS} faults, seed {SEED}: {len(chaos.acknowledged)} events, {len(chaos.erased)} erasures, "
        f"{dict(chaos.tally)}, slowest playlist {chaos.slowest_seconds:.1f} s"
    )
