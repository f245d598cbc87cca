import pytest

from watchnext.errors import BadInput
from watchnext.events import Event
from watchnext.log.records import MAX_RECORD_BYTES, Entry, pack, unpack


def test_rows_are_packed_in_order_into_records_that_kafka_takes():
    events = [Event("u", None, step, "search", query="я" * 1000) for step in range(2500)]
    values = [value for _, value in pack("events", events)]
    assert max(map(len, values)) <= MAX_RECORD_BYTES
    assert [event for value in values for event in unpack(Entry(0, 0, 1, value)).events] == events


def test_a_plain_record_without_a_time_takes_the_logs():
    assert unpack(Entry(2, 0, 77, b'{"user_id": 7, "video_id": "a"}')).events == [Event("7", "a", 77)]


@pytest.mark.parametrize(
    "value",
    [
        b"",
        b"\xff\x00",
        b"[" * 5000,
        b'{"user_id": "u"}',
        b'{"watchnext_format":2}',
        b'{"watchnext_format":1,"events":[["u",null,1]]}',
        b'{"watchnext_format":1,"events":[["\xff","v",1]]}',
        b'{"watchnext_format":1,"profiles":[7]}',
        b'{"watchnext_format":1,"profiles":' + b"[" * 100_000,
        b'{"watchnext_format":1,"deleted_videos":["outside the catalogue partition"]}',
    ],
    ids=lambda value: repr(value[:50]),
)
def test_garbage_is_bad_input(value):
    with pytest.raises(BadInput):
        unpack(Entry(1, 0, 1, value))
