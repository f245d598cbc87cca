"""The log as a Kafka topic."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import lru_cache
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic, RecordsToDelete
from aiokafka.errors import KafkaError, OffsetOutOfRangeError, TopicAlreadyExistsError, for_code
from aiokafka.helpers import create_ssl_context
from aiokafka.partitioner import murmur2

from watchnext.errors import Unavailable, WatchnextError
from watchnext.fields import now_ms
from watchnext.log.base import Batch, Bounds, Offsets, Trimmed
from watchnext.log.records import Entry
from watchnext.settings import Settings

PATIENCE_SECONDS = 4
START_PATIENCE_SECONDS = 20


@lru_cache(1 << 16)
def _java_hash(user_id: str) -> int:
    return murmur2(user_id.encode()) & 0x7FFFFFFF


def events_topic(settings: Settings) -> str:
    return f"{settings.namespace}.events"


def connection_options(settings: Settings) -> dict[str, Any]:
    options: dict[str, Any] = {
        "bootstrap_servers": settings.kafka,
        "security_protocol": settings.kafka_protocol,
    }
    if "SSL" in settings.kafka_protocol:
        try:
            options["ssl_context"] = create_ssl_context(cafile=settings.kafka_ca_file)
        except OSError as error:
            raise WatchnextError(f"WATCHNEXT_KAFKA_CA_FILE cannot be read: {error}") from None
    if "SASL" in settings.kafka_protocol:
        if not (settings.kafka_username and settings.kafka_password):
            raise WatchnextError("SASL needs WATCHNEXT_KAFKA_USERNAME and WATCHNEXT_KAFKA_PASSWORD.")
        options["sasl_mechanism"] = settings.kafka_mechanism
        options["sasl_plain_username"] = settings.kafka_username
        options["sasl_plain_password"] = settings.kafka_password.get_secret_value()
    return options


class KafkaLog:
    def __init__(self, settings: Settings) -> None:
        self.topic = events_topic(settings)
        self.dead_letter_topic = f"{settings.namespace}.dead-letters"
        self.partitions = settings.kafka_partitions
        self._settings = settings
        self._options = connection_options(settings)
        self._all = [TopicPartition(self.topic, partition) for partition in range(self.partitions)]
        self._clients: list[Any] = []
        self._reading = asyncio.Lock()

    @asynccontextmanager
    async def _reachable(self, patience: float = PATIENCE_SECONDS) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(patience):
                yield
        except OffsetOutOfRangeError:
            raise Trimmed from None
        except (KafkaError, OSError) as error:
            cause = str(error).rstrip(".") or f"no answer in {patience} s"
            raise Unavailable(f"Kafka at {self._settings.kafka} cannot be used: {cause}.") from error

    async def _started(self, kind: type, **options: Any) -> Any:
        client = kind(**self._options, **options)
        self._clients.append(client)
        await client.start()
        return client

    async def start(self) -> None:
        try:
            async with self._reachable(START_PATIENCE_SECONDS):
                self._admin = await self._started(AIOKafkaAdminClient)
                await self._create_topics()
                self._producer = await self._started(AIOKafkaProducer, enable_idempotence=True)
                # Two consumers, because a waiting fetch would hold up questions about offsets.
                self._asker = await self._started(AIOKafkaConsumer)
                self._reader = await self._started(
                    AIOKafkaConsumer, auto_offset_reset="none", fetch_max_wait_ms=20
                )
                await self._producer.partitions_for(self.topic)
                await self._asker.end_offsets(self._all)
        except BaseException as error:
            await self.stop()
            if isinstance(error, Unavailable) and self._settings.kafka_protocol != "PLAINTEXT":
                raise Unavailable(f"{error} A wrong password or certificate looks the same.") from error
            raise

    async def _create_topics(self) -> None:
        cluster = await self._admin.describe_cluster()
        self.identity = f"kafka {cluster['cluster_id']} {self.topic} in {self.partitions} partitions"
        replicas = self._settings.kafka_replicas or min(3, len(cluster["brokers"]))
        # Kafka acknowledges before it syncs, trusting its replicas. A lone one has to sync.
        majority = str(replicas // 2 + 1)
        durability = {"flush.messages": "1"} if replicas == 1 else {"min.insync.replicas": majority}
        # Bytes leave the disk a segment at a time. The broker's clock keeps a producer's from delaying that.
        both = {
            "cleanup.policy": "delete",
            "segment.ms": "86400000",
            "message.timestamp.type": "LogAppendTime",
        }
        events = {"retention.ms": "-1", "retention.bytes": "-1", **both, **durability}
        keep_ms = str(round(self._settings.kafka_keep * 1000))
        dead_letters = {"retention.ms": keep_ms, "max.message.bytes": "2097152", **both}
        reply = await self._admin.create_topics(
            [
                NewTopic(self.topic, self.partitions, replicas, topic_configs=events),
                NewTopic(self.dead_letter_topic, 1, replicas, topic_configs=dead_letters),
            ]
        )
        for topic, code, *detail in reply.topic_errors:
            if code not in (0, TopicAlreadyExistsError.errno):
                raise WatchnextError(f"Kafka refused to create {topic}: {for_code(code).__name__} {detail}")
        while not (found := await self._count_partitions()):
            await asyncio.sleep(0.05)
        self._require_partitions(found)

    async def _count_partitions(self) -> int:
        (topic,) = await self._admin.describe_topics([self.topic])
        return len(topic["partitions"])

    def _require_partitions(self, found: int) -> None:
        if found != self.partitions:
            raise WatchnextError(
                f"{self.topic} has {found} partitions, but WATCHNEXT_KAFKA_PARTITIONS is {self.partitions}. "
                "The count cannot change, since it decides where a viewer's events go. "
                "To repartition, export and import into a new namespace."
            )

    async def stop(self) -> None:
        async def stop(client: Any) -> None:
            with suppress(TimeoutError, KafkaError):  # an idempotent producer waits for ever on a dead broker
                await asyncio.wait_for(client.stop() if hasattr(client, "stop") else client.close(), 2)

        clients, self._clients = self._clients, []
        await asyncio.gather(*map(stop, clients), return_exceptions=True)

    def partition_of(self, user_id: str) -> int:
        return _java_hash(user_id) % self.partitions

    async def append(self, values: list[tuple[int, bytes]]) -> list[int]:
        async with self._reachable():
            sent = [await self._producer.send(self.topic, value, partition=at) for at, value in values]
            return [receipt.offset for receipt in await asyncio.shield(asyncio.gather(*sent))]

    async def bounds(self) -> Bounds:
        async with self._reachable():
            self._require_partitions(await self._count_partitions() or self.partitions)
            starts = await self._asker.beginning_offsets(self._all)
        return Bounds({at.partition: offset for at, offset in starts.items()}, await self.ends())

    async def ends(self) -> Offsets:
        async with self._reachable():
            ends = await self._asker.end_offsets(self._all)
        return {at.partition: ends[at] for at in self._all}

    async def read(self, starts: Offsets, max_bytes: int) -> Batch:
        wanted = [self._all[partition] for partition in starts]
        entries, ends = [], dict(starts)
        async with self._reading, self._reachable():
            if self._reader.assignment() != set(wanted):
                self._reader.assign(wanted)
            for at in wanted:
                self._reader.seek(at, starts[at.partition])
            self._reader.resume(*wanted)
            try:
                fetched = await self._reader.getmany(timeout_ms=100)
            finally:
                self._reader.pause(*wanted)
            for at in wanted:
                # The position also steps over the markers that transactional producers leave.
                ends[at.partition], size = await self._reader.position(at), 0
                for message in fetched.get(at, ()):
                    if size >= max_bytes / len(fetched):
                        ends[at.partition] = message.offset
                        break
                    value = message.value or b""
                    entries.append(Entry(at.partition, message.offset, message.timestamp, value))
                    size += len(value) + 1
        return Batch(starts, ends, entries)

    async def trim(self, archived: Offsets) -> None:
        """Archived records stay for `kafka_keep` more, as a second copy."""
        kept_from = max(now_ms() - int(self._settings.kafka_keep * 1000), 0)
        async with self._reachable():
            young = await self._asker.offsets_for_times(dict.fromkeys(self._all, kept_from))
            before = {at: archived[at.partition] for at in self._all}
            before |= {at: min(before[at], first.offset) for at, first in young.items() if first}
            if doomed := {at: RecordsToDelete(offset) for at, offset in before.items() if offset}:
                await self._admin.delete_records(doomed)

    async def bury(self, entry: Entry, reason: str) -> None:
        source = f"{entry.partition}:{entry.offset}".encode()
        headers = [("reason", reason[:1000].encode(errors="replace"))]
        async with self._reachable():
            await self._producer.send_and_wait(
                self.dead_letter_topic, entry.value[:1_000_000], source, headers=headers
            )
