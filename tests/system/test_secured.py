"""Services that share no disk, on S3, with Kafka and Redis behind TLS and passwords."""

import subprocess
from contextlib import suppress

import pytest
import redis
from pydantic import SecretStr

from support.cluster import Cluster, frozen
from support.recount import Recount, watches
from support.secured import SecuredKafka, SecuredRedis, certify
from support.system import WATCHNEXT, wait_for
from watchnext.archive.archive import Archive
from watchnext.errors import Unavailable
from watchnext.log.kafka import KafkaLog
from watchnext.models.shelved import ShelvedModels
from watchnext.profiles import digest
from watchnext.settings import Settings
from watchnext.shelf import open_shelf
from watchnext.store.redis import RedisStore

SENT = watches(0, 1500)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, s3):
    folder = tmp_path_factory.mktemp("secured")
    files = certify(folder)
    with SecuredKafka(folder, *files) as kafka, SecuredRedis(folder, *files) as store:
        settings = {
            **kafka.settings,
            **s3.settings,
            "redis": store.url,
            "archive_every": 1,
            "kafka_keep": 0.001,
        }
        with Cluster(folder, own_disks=True, **settings) as cluster:
            cluster.settings, cluster.redis = Settings(**settings), store
            cluster.secrets = [kafka.password, store.password, s3.settings["s3_secret"], cluster.api.key]
            cluster.ingest.send(SENT)
            yield cluster


async def test_a_wiped_redis_is_rebuilt_from_the_bucket(cluster):
    Recount(SENT).check(cluster.api)
    log = KafkaLog(cluster.settings.model_copy(update={"kafka_mechanism": "PLAIN"}))
    await log.start()
    ends = await log.ends()
    wait_for(lambda: Archive(open_shelf(cluster.settings, "archive")).manifest().reach() == ends)
    await log.trim(ends)
    await log.stop()
    with redis.Redis.from_url(cluster.redis.url) as client:
        client.flushall()
    Recount(SENT).check(cluster.api)


def test_a_standby_takes_over_from_a_frozen_trainer_and_an_erasure_reaches_its_model(cluster):
    models = ShelvedModels(open_shelf(cluster.settings, "models"))
    with frozen(cluster.trainer.pid):
        standby = cluster.add("trainer")
        cluster.api.post("train")
        last = standby.command.wait_for(lambda: cluster.api.get("status")["training"].get("last"))
    assert last["outcome"] == "published", last
    wait_for(lambda: cluster.api.get("status")["model"] == last["version"])
    wait_for(lambda: "Standing by" in cluster.trainer.command.log())
    assert models.versions() == [last["version"]]
    env = cluster.env | {"WATCHNEXT_URL": cluster.api.url, "COLUMNS": "300"}
    assert last["version"] in subprocess.check_output([WATCHNEXT, "models"], env=env, text=True)

    def holders():
        with suppress(FileNotFoundError):
            return sum(digest("u1").encode() in models.shelf.read(name) for name in models.shelf.names())

    assert holders() == 1
    cluster.ingest.ok("DELETE", "users", user_id="u1")
    wait_for(lambda: holders() == 0)
    assert digest("u2") in models.load(models.intact_current()).viewer_rows
    assert cluster.api.ids("playlist", user_id="u1")


@pytest.mark.parametrize(
    "wrong", [{"kafka_password": SecretStr("not-the-password")}, {"kafka_ca_file": None}]
)
async def test_kafka_refuses_a_wrong_password_and_we_an_unknown_certificate(cluster, wrong):
    with pytest.raises(Unavailable, match="password or certificate") as refusal:
        await KafkaLog(cluster.settings.model_copy(update=wrong)).start()
    assert not any(secret in str(refusal.value) for secret in ("not-the-password", *cluster.secrets))


def test_redis_refuses_a_wrong_password_and_we_an_unknown_certificate(cluster):
    url = cluster.redis.url
    wrong_urls = {
        "password": url.replace(cluster.redis.password, "not-the-password"),
        "certificate": url.split("?")[0],
    }
    for cause, wrong_url in wrong_urls.items():
        with pytest.raises(Unavailable, match=cause) as refusal:
            RedisStore(wrong_url, "watchnext", 30).connect()
        assert not any(secret in str(refusal.value) for secret in ("not-the-password", *cluster.secrets))


def test_no_secret_reaches_a_log_the_status_or_the_metrics_even_in_an_outage(cluster, s3):
    s3.kill()
    wait_for(lambda: {"archiving", "model"} <= cluster.api.get("status")["problems"].keys())
    assert cluster.api.ids("playlist")
    cluster.ingest.send(later := watches(1, 100, prefix="later "))
    shown = str(Recount(later).check(cluster.api))
    cluster.redis.kill()
    wait_for(lambda: "Redis cannot be used" in cluster.processor.command.log())
    shown += cluster.api.call("GET", "status").text + cluster.logs()
    shown += "".join(
        one.http.get(route).text for one in cluster.services for route in ("/metrics", "/readyz")
    )
    assert not any(secret in shown for secret in cluster.secrets)
