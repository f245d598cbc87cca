"""Kafka, and the table that stands in for it."""

import asyncio

import pytest

from watchnext.fields import now_ms
from watchnext.log.base import Trimmed
from watchnext.log.opening import make_log
from watchnext.log.records import MAX_RECORD_BYTES
from watchnext.settings import Settings


@pytest.fixture(params=["embedded", "kafka"])
def settings(request, tmp_path, namespace):
    kafka = request.getfixturevalue("kafka_servers") if request.param == "kafka" else None
    return Settings(data=tmp_path, kafka=kafka, namespace=namespace, kafka_partitions=2, kafka_keep=0.001)


@pytest.fixture
async def log(settings):
    log = make_log(settings)
    await log.start()
    yield log
    await log.stop()


async def read_all(log, starts, max_bytes=10**6):
    batches, ends = [], await log.ends()
    while any(start < ends[partition] for partition, start in starts.items()):
        batches.append(await log.read(starts, max_bytes))
        assert batches[-1].starts == starts
        starts = batches[-1].ends
    return [batch.entries for batch in batches if batch.entries]


async def test_concurrent_appends_are_read_back_at_their_offsets(log):
    nothing, began_ms = dict.fromkeys(range(log.partitions), 0), now_ms()
    assert await log.bounds() == (nothing, nothing)
    assert not (await log.read(nothing, 1000)).entries
    requests = [[(log.partition_of(f"u{n}"), b"%d:%d" % (n, part)) for part in range(3)] for n in range(20)]
    receipts = await asyncio.gather(*map(log.append, requests))
    expected = {
        (partition, offset): value
        for request, offsets in zip(requests, receipts, strict=True)
        for (partition, value), offset in zip(request, offsets, strict=True)
    }
    entries = [entry for batch in await read_all(log, nothing) for entry in batch]
    assert all(offsets == sorted(offsets) for offsets in receipts)
    assert {entry[:2]: entry.value for entry in entries} == expected
    assert len(entries) == sum((await log.ends()).values()) == 60
    assert all(began_ms <= entry.time_ms <= now_ms() for entry in entries)


async def test_reads_are_bounded_can_go_back_and_pass_the_largest_record(log):
    values = [b"x" * 100] * 6 + [b"y" * MAX_RECORD_BYTES]
    await log.append([(0, value) for value in values])
    for start in (3, 0):
        batches = await read_all(log, {0: start}, max_bytes=150)
        assert max(map(len, batches)) <= 2
        assert [entry.value for batch in batches for entry in batch] == values[start:]


async def test_trimming_keeps_the_offsets_and_the_rest(log):
    await log.append([(0, b"%d" % number) for number in range(5)])
    await asyncio.sleep(0.01)
    for archived in (3, 3, 2):
        await log.trim(dict.fromkeys(range(log.partitions), 0) | {0: archived})
    assert (await log.bounds()).starts[0] == 3
    with pytest.raises(Trimmed):
        await read_all(log, {0: 2})
    assert [entry.value for batch in await read_all(log, {0: 3}) for entry in batch] == [b"3", b"4"]
    await log.trim(await log.ends())
    assert await log.append([(0, b"next")]) == [5]


async def test_another_process_finds_the_same_log(log, settings):
    await log.append([(0, b"first")])
    other = make_log(settings)
    await other.start()
    assert other.identity == log.identity
    assert await other.append([(0, b"second")]) == [1]
    await other.stop()
    assert (await log.ends())[0] == 2
