"""Separate services on a broker of their own."""

import json

import pytest
import redis

from support.cluster import Cluster, disk_full, frozen, metric
from support.outsider import consume, list_topics, produce
from support.recount import Recount, ml_100k, watches
from support.system import wait_for
from watchnext_cli.servers.kafka import KafkaServer
from watchnext_cli.servers.redis import RedisServer

DELIVERED = 'watchnext_taken_records_total{way="faust"}'


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with (
        KafkaServer(folder) as kafka,
        RedisServer(folder) as store,
        redis.Redis.from_url(store.url) as client,
    ):
        client.set("theirs", "untouched")
        with Cluster(
            folder, kafka=kafka.servers, redis=store.url, namespace="site", archive_every=1
        ) as cluster:
            cluster.kafka, cluster.redis = kafka, client
            yield cluster


def problem(cluster, part):
    """Its cause, once the status and the metrics both show it."""
    wait_for(lambda: metric(cluster.api, f'watchnext_problem{{part="{part}"}}'))
    status = cluster.api.get("status")
    assert not status["healthy"]
    assert cluster.api.ready()
    assert cluster.api.ids("playlist")
    return status["problems"][part]


def wait_until_healthy(cluster):
    wait_for(lambda: cluster.api.settle()["healthy"])


def test_faust_delivers_in_the_steady_state(cluster):
    sent = watches(0, 60, prefix="steady ")
    cluster.ingest.send(sent[:30])
    cluster.api.settle()
    delivered = metric(cluster.processor, DELIVERED)
    for event in sent[30:]:
        cluster.ingest.post("events", event)
        cluster.api.settle()
    assert metric(cluster.processor, DELIVERED) - delivered >= 25
    wait_for(lambda: metric(cluster.api, "watchnext_latest_delay_seconds"))
    Recount(sent).check(cluster.api)


@pytest.mark.parametrize("data", ["simulated", "ml-100k"])
def test_two_workers_share_the_work_and_one_is_killed(cluster, request, data):
    if data == "ml-100k":
        sent = ml_100k(request.getfixturevalue("real_data"))
    else:
        sent = watches(1, 9000, viewers=900, prefix="two ")
    second = cluster.add("processor")
    second.wait()
    wait_for(lambda: cluster.ingest.send(sent[::500]) or metric(second, "watchnext_applied_events_total"))
    for start in range(0, len(sent), 500):
        cluster.ingest.send(sent[start : start + 500])
        if start == len(sent) // 1000 * 500:
            cluster.remove(second)
    Recount(sent).check(cluster.api)


def test_plain_records_count_and_garbage_becomes_dead_letters_once(cluster):
    sent, garbage = watches(2, 60, viewers=9, prefix="plain "), [b"\xff not JSON", b'{"user_id": "u"}', None]
    plain = [(event["user_id"].encode(), json.dumps(event).encode()) for event in sent]
    strays = [(b"%d" % step, value) for step, (_, value) in enumerate(plain[30:])]  # keyed wrongly
    produce(cluster.kafka.servers, "site.events", [*plain[:30], *((b"k", one) for one in garbage), *strays])
    assert Recount(sent).check(cluster.api)["dead_letters"] == 3
    cluster.api.post("rebuild")
    assert Recount(sent).check(cluster.api)["dead_letters"] == 3
    letters = consume(cluster.kafka.servers, "site.dead-letters")
    assert [letter.value for letter in letters] == [one or b"" for one in garbage]
    assert b"video_id" in dict(letters[1].headers)["reason"]


def test_a_full_redis_and_a_full_disk_turn_the_status_red_and_lose_nothing(cluster):
    sent = watches(3, 300, prefix="full ")
    cluster.redis.config_set("maxmemory", 1)
    cluster.ingest.send(sent[:150])
    assert "of its memory" in problem(cluster, "memory")
    cluster.redis.config_set("maxmemory", 0)
    with disk_full(cluster.trainer.pid):
        cluster.ingest.send(sent[150:])
        assert "File too large" in problem(cluster, "archiving")
    wait_until_healthy(cluster)
    Recount(sent).check(cluster.api)


def test_frozen_services_turn_the_status_red_while_the_api_stays_ready(cluster):
    sent = watches(4, 100, prefix="frozen ")
    with frozen(cluster.processor.pid), frozen(cluster.trainer.pid):
        cluster.ingest.send(sent)
        assert "Is the processor running?" in problem(cluster, "processing")
        assert "Is the trainer running?" in problem(cluster, "training")
        assert "Is the trainer running?" in problem(cluster, "archiving")
    wait_until_healthy(cluster)
    Recount(sent).check(cluster.api)


def test_a_dead_broker_gives_a_503_and_lists_go_on(cluster):
    sent = watches(5, 200, prefix="dead ")
    cluster.ingest.send(sent[:100])
    cluster.kafka.kill()
    refusal = cluster.ingest.http.post("/v1/events", json=sent[100:], timeout=10)
    assert (refusal.status_code, "Kafka" in refusal.text) == (503, True)
    assert cluster.api.ready()
    assert cluster.api.ids("playlist")
    assert "Kafka" in cluster.api.call("GET", "status").text
    cluster.kafka.start()
    wait_for(lambda: cluster.ingest.call("POST", "events", sent[100:]).is_success)
    Recount(sent).check(cluster.api)


def test_nothing_outside_the_namespace_is_touched_and_services_stop_cleanly(cluster):
    assert list_topics(cluster.kafka.servers) == {"site.events", "site.dead-letters"}
    assert [key for key in cluster.redis.scan_iter() if not key.startswith(b"site:")] == [b"theirs"]
    assert cluster.redis.get("theirs") == b"untouched"
    assert [service.stop() for service in cluster.services] == [0] * 4
