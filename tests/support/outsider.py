"""Someone else's Kafka client."""

import asyncio

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition


def produce(servers, topic, keys_and_values):
    async def send():
        async with AIOKafkaProducer(bootstrap_servers=servers) as producer:
            for key, value in keys_and_values:
                await producer.send_and_wait(topic, value, key)

    asyncio.run(send())


def consume(servers, topic):
    """All of a topic of one partition."""

    async def fetch():
        async with AIOKafkaConsumer(bootstrap_servers=servers, auto_offset_reset="earliest") as consumer:
            consumer.assign([at := TopicPartition(topic, 0)])
            return [await consumer.getone() for _ in range((await consumer.end_offsets([at]))[at])]

    return asyncio.run(fetch())


def list_topics(servers):
    async def ask():
        async with AIOKafkaConsumer(bootstrap_servers=servers) as consumer:
            return await consumer.topics()

    return asyncio.run(ask())
