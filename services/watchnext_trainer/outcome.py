"""How a training ended."""

from hashlib import sha256
from importlib.metadata import version
from typing import Literal

import msgspec

from watchnext.archive.archive import Archive
from watchnext.fields import now_ms
from watchnext.settings import Settings
from watchnext.shelf import Shelf

LAST_OUTCOME = "last-training.json"
SETTINGS_THAT_MATTER = {"view_seconds", "view_fraction", "content_similarity", "knn_similarity", "concatnet"}


class Outcome(msgspec.Struct):
    outcome: Literal["published", "rejected", "skipped", "failed"]
    message: str
    version: str | None = None
    inputs: str = ""  # their fingerprint
    at_ms: int = msgspec.field(default_factory=now_ms)
    format: Literal[1] = 1


def read_last_outcome(shelf: Shelf) -> Outcome | None:
    try:
        return msgspec.json.decode(shelf.read(LAST_OUTCOME), type=Outcome)
    except (FileNotFoundError, msgspec.DecodeError):  # losing it costs one training at most
        return None


def fingerprint(archive: Archive, settings: Settings) -> str:
    """Equal where training again would be training on the same."""
    ends = sorted((part.partition, part.end) for part in archive.manifest().parts)
    chosen = settings.model_dump_json(include=SETTINGS_THAT_MATTER)
    return sha256(f"{ends} {chosen} {version('watchnext')}".encode()).hexdigest()
