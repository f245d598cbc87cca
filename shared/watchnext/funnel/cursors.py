"""A cursor lists the videos of earlier pages, so that pages never overlap however the ranking moves."""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from hashlib import blake2b

import numpy as np

from watchnext.fields import BadRows
from watchnext.store import keys
from watchnext.store.mirror import Mirror

CARRIED = 150  # more videos than this wait in the store, and the cursor carries their key
KEPT_SECONDS = 3600
NAME_BYTES, CHECK_BYTES = 12, 4
NOTHING_STORED = bytes(NAME_BYTES)


def _check(mirror: Mirror, shown: np.ndarray) -> bytes:
    """Over the real ids, so that a cursor is refused if a rebuild has renumbered its videos."""
    ids = "\n".join([mirror.video_ids[video] for video in shown[-CARRIED:].tolist()])
    return zlib.crc32(ids.encode()).to_bytes(CHECK_BYTES)


def read_cursor(cursor: str | None, mirror: Mirror) -> tuple[np.ndarray, bytes, int]:
    """The videos shown so far, the name under which the first of them are stored, and how many those are."""
    if not cursor:
        return np.empty(0, np.int32), NOTHING_STORED, 0
    try:
        raw = urlsafe_b64decode(cursor + "=" * (-len(cursor) % 4))
        check, name = raw[:CHECK_BYTES], raw[CHECK_BYTES : CHECK_BYTES + NAME_BYTES]
        stored = (
            b"" if name == NOTHING_STORED else zlib.decompress(mirror.store.get([keys.page(name)])[0] or b"")
        )
        shown = np.frombuffer(stored + raw[CHECK_BYTES + NAME_BYTES :], np.int32)
        if shown.min() >= 0 and shown.max() < len(mirror.video_ids) and check == _check(mirror, shown):
            return shown, name, len(stored) // 4
    except (ValueError, zlib.error):
        pass
    raise BadRows.at(
        None, "cursor", "not a `next` from this system, or expired; start again from the first page"
    )


def write_cursor(shown: np.ndarray, name: bytes, stored: int, mirror: Mirror) -> str:
    if len(shown) - stored > CARRIED:
        packed = zlib.compress(shown.tobytes(), 1)
        name, stored = blake2b(packed, digest_size=NAME_BYTES).digest(), len(shown)
        mirror.store.keep_for(keys.page(name), packed, KEPT_SECONDS)
    return urlsafe_b64encode(_check(mirror, shown) + name + shown[stored:].tobytes()).decode().rstrip("=")
