"""A trained model as it is served: every method, and the ranker that blends them."""

from collections import defaultdict

from watchnext.models.method import Arrays, Method, unpack_texts
from watchnext.models.ranker import Ranker
from watchnext.models.registry import METHODS


def split_parts(arrays: Arrays) -> dict[str, Arrays]:
    """A model's file names each array `part/name`."""
    parts: defaultdict[str, Arrays] = defaultdict(dict)
    for key, array in arrays.items():
        part, name = key.split("/", 1)
        parts[part][name] = array
    return dict(parts)


def join_parts(parts: dict[str, Arrays]) -> Arrays:
    return {f"{part}/{name}": array for part, arrays in parts.items() for name, array in arrays.items()}


class Model:
    def __init__(self, parts: dict[str, Arrays], version: str = "", trained_ms: int = 0) -> None:
        self.version, self.trained_ms = version, trained_ms
        self.video_rows = {
            video_id: row for row, video_id in enumerate(unpack_texts(parts["rows"]["videos"]))
        }
        self.viewer_rows = {
            digest: row for row, digest in enumerate(unpack_texts(parts["rows"]["viewers"])) if digest
        }
        self.methods: dict[str, Method] = {
            name: kind(parts[name]) for name, kind in METHODS.items() if name in parts
        }
        self.ranker = Ranker(parts["ranker"]) if "ranker" in parts else None
