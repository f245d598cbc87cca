import asyncio

import pytest
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.partitioner import DefaultPartitioner

from watchnext.errors import WatchnextError
from watchnext.log.kafka import KafkaLog
from watchnext.settings import Settings


@pytest.fixture
def settings(kafka_servers, namespace):
    return Settings(kafka=kafka_servers, namespace=namespace, kafka_partitions=3)


@pytest.fixture
async def log(settings):
    log = KafkaLog(settings)
    await log.start()
    yield log
    await log.stop()


@pytest.fixture
async def admin(kafka_servers):
    admin = AIOKafkaAdminClient(bootstrap_servers=kafka_servers)
    await admin.start()
    yield admin
    await admin.close()


async def test_a_changed_partition_count_is_refused(log, settings, admin):
    with pytest.raises(WatchnextError, match="has 3 partitions, but WATCHNEXT_KAFKA_PARTITIONS is 4"):
        await KafkaLog(settings.model_copy(update={"kafka_partitions": 4})).start()
    await admin.create_partitions({log.topic: NewPartitions(5)})
    with pytest.raises(WatchnextError, match="has 5 partitions"):
        for _ in range(200):
            await log.bounds()
            await asyncio.sleep(0.05)


async def test_more_replicas_than_brokers_are_refused(settings):
    with pytest.raises(WatchnextError, match="InvalidReplicationFactor"):
        await KafkaLog(settings.model_copy(update={"kafka_replicas": 3})).start()


async def test_events_never_expire_but_dead_letters_do(log, admin):
    async def configuration(topic):
        (reply,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, topic)])
        return {name: value for name, value, *_ in reply.resources[0][-1]}

    events, dead_letters = await configuration(log.topic), await configuration(log.dead_letter_topic)
    assert (events["retention.ms"], events["flush.messages"]) == ("-1", "1")
    assert dead_letters["retention.ms"] == str(7 * 86_400_000)


async def test_young_records_stay_though_they_are_archived(log):
    await log.append([(0, b"young")])
    await log.trim(await log.ends())
    assert (await log.bounds()).starts[0] == 0


def test_viewers_go_where_a_java_producer_would_put_them(settings):
    log, partitions = KafkaLog(settings), [0, 1, 2]
    for user_id in (*map(str, range(50)), "зритель"):
        assert log.partition_of(user_id) == DefaultPartitioner()(user_id.encode(), partitions, partitions)
