"""A viewer's stored state, and the changes that wait to be applied to it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
from cramjam import snappy

from watchnext.events import Event
from watchnext.live.history import ENTRY
from watchnext.log.records import Record
from watchnext.profiles import digest
from watchnext.store import keys
from watchnext.store.base import STAMP_BYTES, new_stamp

IMPRESSION = np.dtype([("video", "<i4"), ("list", "<u4"), ("time_ms", "<i8")])
HEADER_BYTES = STAMP_BYTES + 4


class Extras(msgspec.Struct, array_like=True, omit_defaults=True):
    erased_ms: int = -1
    profile: dict[str, Any] = {}  # without the viewer's id, and with digests in `follows`
    searches: list[tuple[int, str]] = []  # oldest first
    impressions: bytes = b""
    active_ms: int = -1  # the time of their newest event, profile or erasure


_EXTRAS = msgspec.msgpack.Decoder(Extras)


@dataclass(slots=True)
class Viewer:
    """Stored as a stamp, the length of the extras, the extras, then the history, compressed to about half."""

    history: bytes = b""
    extras: Extras = field(default_factory=Extras)

    @classmethod
    def unpack(cls, value: bytes | None) -> "Viewer":
        if not value:
            return cls()
        split = HEADER_BYTES + int.from_bytes(value[STAMP_BYTES:HEADER_BYTES], "little")
        return cls(bytes(snappy.decompress_raw(value[split:])), _EXTRAS.decode(value[HEADER_BYTES:split]))

    def pack(self) -> bytes:
        """Empty if nothing is known of them, which deletes their key."""
        if self.extras.active_ms < 0 and not self.history:
            return b""
        extras = msgspec.msgpack.encode(self.extras)
        return b"".join(
            (new_stamp(), len(extras).to_bytes(4, "little"), extras, snappy.compress_raw(self.history))
        )

    @property
    def entries(self) -> np.ndarray:
        return np.frombuffer(self.history, ENTRY)

    @property
    def impressions(self) -> np.ndarray:
        return np.frombuffer(self.extras.impressions, IMPRESSION)


class Changes(msgspec.Struct, array_like=True, omit_defaults=True):
    """What happened to one viewer, in order: an expiry, an erasure, and what came after."""

    events: list[Event] = []
    profile: dict[str, Any] = {}
    erased_ms: int | None = None
    profile_ms: int = -1
    expired_ms: int = -1

    def extend(self, later: "Changes") -> None:
        if later.erased_ms is not None:
            self.events, self.profile = [], {}
            self.erased_ms = max(later.erased_ms, self.erased_ms or 0)
        self.events += later.events
        self.profile |= later.profile
        self.profile_ms = max(self.profile_ms, later.profile_ms)
        self.expired_ms = max(self.expired_ms, later.expired_ms)


def changes_by_viewer(records: Iterable[Record]) -> dict[str, Changes]:
    """Group records' rows under their viewers' digests."""
    by_digest: dict[str, Changes] = {}
    by_id: dict[str, Changes] = {}

    def of(user_id: str) -> Changes:
        by_id[user_id] = by_digest.setdefault(digest(user_id), Changes())
        return by_id[user_id]

    for record in records:
        for expiry in record.expiries:
            by_digest.setdefault(expiry.viewer, Changes()).extend(Changes(expired_ms=expiry.time_ms))
        for event in record.events:
            (by_id.get(event.user_id) or of(event.user_id)).events.append(event)
        for profile in record.profiles:
            patch = {name: value for name, value in profile.items() if name != "user_id"}
            if patch.get("follows"):
                patch["follows"] = list(map(digest, patch["follows"]))
            of(profile["user_id"]).extend(Changes(profile=patch, profile_ms=record.time_ms))
        for erasure in record.erasures:
            by_digest.setdefault(erasure.viewer, Changes()).extend(Changes(erased_ms=erasure.time_ms))
    return by_digest


_CHANGES = msgspec.json.Decoder(Changes)


def pack_pending(changes: Changes) -> bytes:
    return msgspec.json.encode(changes) + b"\n"


def pending_lines(record: Record) -> dict[bytes, bytes]:
    return {keys.pending(who): pack_pending(one) for who, one in changes_by_viewer([record]).items()}


def unpack_pending(value: bytes) -> Changes:
    changes = Changes()
    for later in _CHANGES.decode_lines(value[STAMP_BYTES:]):
        changes.extend(later)
    return changes
