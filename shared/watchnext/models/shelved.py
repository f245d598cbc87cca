"""Stored models: for each version its arrays and a card, and one file that names the current version."""

from hashlib import sha256
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from watchnext.errors import Unavailable, WatchnextError
from watchnext.models.method import Arrays, pack_texts, unpack_texts
from watchnext.models.model import Model, join_parts, split_parts
from watchnext.models.registry import METHODS
from watchnext.shelf import Shelf, read_if_there

FORMAT = 1
CURRENT = "current"
KEPT_VERSIONS = 5


class Damaged(WatchnextError):
    """A model's file is missing, or is not what was written."""


class Card(msgspec.Struct):
    version: str
    trained_ms: int  # when it read the archive
    until_ms: int  # the time of the newest event that it learned from
    views: int
    erased_to: dict[int, int] = {}  # by partition: it holds no viewer erased before this offset
    sha256: str = ""  # of its arrays, and part of their file's name
    format: int = FORMAT
    report: dict[str, Any] = {}  # the gate's scores, the sources kept, curves and timings

    @property
    def arrays_name(self) -> str:
        return f"{self.version}.{self.sha256[:12]}.safetensors"


class ShelvedModels:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf

    def current(self) -> str | None:
        try:
            return self.shelf.read(CURRENT).decode(errors="replace").strip()
        except FileNotFoundError:
            return None

    def publish(self, version: str) -> None:
        if not self.shelf.swap(CURRENT, read_if_there(self.shelf, CURRENT), version.encode()):
            raise Unavailable("Another model was published at the same moment.")

    def versions(self) -> list[str]:
        return [name.removesuffix(".card.json") for name in self.shelf.names() if name.endswith(".card.json")]

    def card(self, version: str) -> Card:
        try:
            card = msgspec.json.decode(self.shelf.read(f"{version}.card.json"), type=Card)
        except (FileNotFoundError, ValueError, msgspec.DecodeError) as error:
            raise Damaged(f"The card of model {version} cannot be read: {error}.") from None
        if card.format != FORMAT:
            raise WatchnextError(f"Model {version} has format {card.format}. Upgrade watchnext to open it.")
        return card

    def parts(self, card: Card) -> dict[str, Arrays]:
        try:
            content = self.shelf.read(card.arrays_name)
        except FileNotFoundError:
            content = b""
        if sha256(content).hexdigest() != card.sha256:
            raise Damaged(f"Model {card.version} is damaged. Run `watchnext train`, or roll back.")
        return split_parts(safetensors.numpy.load(content))

    def load(self, card: Card) -> Model:
        return Model(self.parts(card), card.version, card.trained_ms)

    def intact_current(self) -> Card | None:
        try:
            card = self.card(self.current() or "")
            self.parts(card)
        except Damaged:
            return None
        return card

    def save(self, card: Card, parts: dict[str, Arrays]) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in join_parts(parts).items()}
        content = safetensors.numpy.save(arrays)
        card.sha256 = sha256(content).hexdigest()
        if card.arrays_name not in self.shelf.names():
            self.shelf.write(card.arrays_name, content)
        self.shelf.write(f"{card.version}.card.json", msgspec.json.encode(card, enc_hook=np.generic.item))

    def forget(self, card: Card, erased: set[str], erased_to: dict[int, int]) -> None:
        """Rewrite a version without these viewers."""
        parts = self.parts(card)
        digests = unpack_texts(parts["rows"]["viewers"])
        if rows := [row for row, digest in enumerate(digests) if digest in erased]:
            parts["rows"]["viewers"] = pack_texts(["" if digest in erased else digest for digest in digests])
            for name in METHODS.keys() & parts.keys():
                parts[name] = METHODS[name].forget(parts[name], np.array(rows, np.int32))
        self.save(msgspec.structs.replace(card, erased_to=erased_to), parts)

    def delete(self, version: str) -> None:
        for name in self.shelf.names():
            if name.startswith(f"{version}."):
                self.shelf.delete(name)

    def tidy(self, also_kept: str = CURRENT) -> None:
        """Delete all but the newest versions and the current one, and what crashes or rewrites left."""
        names, kept = self.shelf.names(), {CURRENT, also_kept}
        for version in {*self.versions()[-KEPT_VERSIONS:], self.current() or ""} & {*self.versions()}:
            try:
                kept |= {f"{version}.card.json", self.card(version).arrays_name}
            except WatchnextError:  # perhaps a later release's
                kept |= {name for name in names if name.startswith(version)}
        for name in set(names) - kept:
            self.shelf.delete(name)
