"""What the log's records hold, and their bytes."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from pydantic import ValidationError

from watchnext.catalog import VIDEOS
from watchnext.errors import BadInput
from watchnext.events import Event, parse_events
from watchnext.fields import LAST_MS, BadRows
from watchnext.profiles import PROFILES

MAX_RECORD_BYTES = 900_000  # Kafka refuses records over 1 MiB
MAX_RECORD_ROWS = 2000
CATALOG_PARTITION = 0
PACKED_MARK = b'{"watchnext_format":'


class Erasure(msgspec.Struct, array_like=True):
    viewer: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{24}$")]  # a digest: the id itself must go
    time_ms: Annotated[int, msgspec.Meta(ge=0, le=LAST_MS)]


class Record(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Rows of one kind. Faust's cost is by the record, so a request's rows travel together."""

    watchnext_format: Literal[1]
    events: list[Event] = []
    profiles: list[Any] = []
    erasures: list[Erasure] = []
    expiries: list[Erasure] = []  # of idle viewers: void if the viewer did anything after `time_ms`
    videos: list[Any] = []
    deleted_videos: list[Annotated[str, msgspec.Meta(min_length=1, max_length=256)]] = []
    time_ms: int = 0  # when the log took it, filled in on reading: profiles carry no time of their own


class Entry(NamedTuple):
    partition: int
    offset: int
    time_ms: int
    value: bytes


class Placed(NamedTuple):
    partition: int
    offset: int
    record: Record


_DECODER = msgspec.json.Decoder(Record)


def pack(kind: str, rows: list[Any]) -> Iterator[tuple[Record, bytes]]:
    """Records that hold these rows in order. `kind` names one of `Record`'s lists."""
    for start in range(0, len(rows), MAX_RECORD_ROWS):
        part = rows[start : start + MAX_RECORD_ROWS]
        record = Record(1)
        setattr(record, kind, part)
        value = msgspec.json.encode(record)
        if len(value) <= MAX_RECORD_BYTES:
            yield record, value
        elif len(part) == 1:
            raise BadInput(f"One row may take up to {MAX_RECORD_BYTES} bytes as JSON, not {len(value)}.")
        else:
            yield from pack(kind, part[: len(part) // 2])
            yield from pack(kind, part[len(part) // 2 :])


def unpack(entry: Entry) -> Record:
    """Read a packed record, or plain events from someone else's producer. Raises `BadInput`."""
    if not entry.value.startswith(PACKED_MARK):
        return Record(1, events=parse_events(entry.value, max(entry.time_ms, 0)))
    try:
        record = _DECODER.decode(entry.value)
        if record.videos or record.profiles:
            record.videos = VIDEOS.validate_python(record.videos)
            record.profiles = PROFILES.validate_python(record.profiles)
    except ValidationError as error:
        raise BadRows.of(error) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadInput(str(error)) from None
    if (record.videos or record.deleted_videos) and entry.partition != CATALOG_PARTITION:
        raise BadInput(f"catalogue changes belong in partition {CATALOG_PARTITION}")
    if any(event.video_id is None and event.type != "search" for event in record.events):
        raise BadInput("an event has no video_id")
    record.time_ms = entry.time_ms
    return record
