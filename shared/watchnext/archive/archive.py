"""The archive: Parquet files that each hold a run of one partition, listed by a manifest."""

import io
import secrets
from collections.abc import Iterator

import msgspec
import polars as pl

from watchnext.archive.erasing import Erased, erasures_in, without_erased
from watchnext.archive.rows import to_records
from watchnext.errors import Unavailable, WatchnextError
from watchnext.log.base import Offsets
from watchnext.log.records import Placed
from watchnext.shelf import Shelf

FORMAT = 1
MANIFEST = "manifest.json"
FULL_ROWS = 100_000  # a smaller last file is rewritten with what comes next
REPLAY_ROWS = 10_000


class Part(msgspec.Struct):
    name: str
    partition: int
    end: int  # it holds the offsets from the end of the one before, up to this
    rows: int
    erasures: int


class Manifest(msgspec.Struct):
    format: int = FORMAT
    log: str | None = None
    parts: list[Part] = []

    def end(self, partition: int) -> int:
        return max((part.end for part in self.parts if part.partition == partition), default=0)

    def ends(self, partitions: int) -> Offsets:
        return {partition: self.end(partition) for partition in range(partitions)}

    def require_log(self, identity: str, log_ends: Offsets) -> None:
        """Offsets mean nothing in another log, so going on would lose or mix events."""
        if self.log not in (None, identity):
            cause = f"was made from another log ({self.log}) than this one ({identity})"
        elif any(self.end(partition) > end for partition, end in log_ends.items()):
            cause = "is ahead of the log, which must have been recreated or restored from an older backup"
        else:
            return
        raise WatchnextError(
            f"The archive {cause}. Bring back that log, or start with an empty WATCHNEXT_DATA and namespace "
            "and import the output of `watchnext export --offline`."
        )


class Rewritten(Unavailable):
    """The trainer replaced a file while it was being read, so the reading has to start again."""


class Archive:
    """Any process may read. Only the leading trainer writes."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._erased_by_part: dict[str, Erased] = {}
        self._replaying: dict[int, tuple[str, pl.DataFrame]] = {}

    def manifest(self) -> Manifest:
        try:
            content = msgspec.json.decode(self._shelf.read(MANIFEST))
        except FileNotFoundError:
            return Manifest()
        if content["format"] != FORMAT:
            raise WatchnextError(f"The archive has format {content['format']}. Upgrade watchnext to open it.")
        return msgspec.convert(content, Manifest)

    def _read(self, part: Part) -> pl.DataFrame:
        try:
            return pl.read_parquet(self._shelf.read(part.name))
        except FileNotFoundError:
            if part in self.manifest().parts:
                raise WatchnextError(f"The archive's file {part.name} is missing. Restore it.") from None
            raise Rewritten("The archive is being rewritten.") from None

    def frames(self, manifest: Manifest) -> Iterator[pl.DataFrame]:
        """Every row, each partition's in order."""
        return map(self._read, manifest.parts)

    def erased(self, manifest: Manifest) -> Erased:
        known, self._erased_by_part = self._erased_by_part, {}
        erased: Erased = {}
        for part in manifest.parts:
            if part.erasures:
                self._erased_by_part[part.name] = known.get(part.name) or erasures_in(self._read(part))
                erased |= self._erased_by_part[part.name]
        return erased

    def replay(self, partition: int, start: int) -> tuple[list[Placed], int]:
        """Some records from this offset on, and the offset that they reach."""
        parts = (part for part in self.manifest().parts if part.partition == partition and part.end > start)
        if not (part := next(parts, None)):
            raise Unavailable(
                f"Partition {partition} no longer has offset {start}, and this process finds no archive of it. "
                "Give it the trainer's WATCHNEXT_DATA."
            )
        name, rows = self._replaying.pop(partition, ("", None))
        if name != part.name or rows is None:
            rows = self._read(part)
        offsets, end = rows["offset"], part.end
        first = int(offsets.search_sorted(start))
        if first + REPLAY_ROWS < len(rows):
            end = offsets[first + REPLAY_ROWS] + 1
            self._replaying[partition] = part.name, rows
        return to_records(rows[first : int(offsets.search_sorted(end))], partition), end

    def add(self, log_identity: str, new: dict[int, tuple[pl.DataFrame, int]]) -> None:
        """Store each partition's next rows and the offset that they reach, and carry out their erasures."""
        manifest = self.manifest()
        just_erased = {viewer: at for rows, _ in new.values() for viewer, at in erasures_in(rows).items()}
        erased = self.erased(manifest) | just_erased
        parts = [self._scrub(part, just_erased) for part in manifest.parts] if just_erased else manifest.parts
        for partition, (rows, end) in new.items():
            rows = without_erased(rows, erased)
            last = next((part for part in reversed(parts) if part.partition == partition), None)
            if last and last.rows < FULL_ROWS:
                parts.remove(last)
                rows = pl.concat([self._read(last), rows])
            parts.append(self._write(partition, end, rows))
        self._shelf.write(MANIFEST, msgspec.json.encode(Manifest(FORMAT, log_identity, parts)))
        self.tidy()

    def tidy(self) -> None:
        """Delete replaced files, and those that a crash left."""
        manifest = self.manifest()
        if manifest.log:
            for name in set(self._shelf.names()) - {MANIFEST, *(part.name for part in manifest.parts)}:
                self._shelf.delete(name)

    def _scrub(self, part: Part, erased: Erased) -> Part:
        rows = self._read(part)
        kept = without_erased(rows, erased)
        return part if kept.equals(rows) else self._write(part.partition, part.end, kept)

    def _write(self, partition: int, end: int, rows: pl.DataFrame) -> Part:
        name, content = f"{partition:04}-{end:012}-{secrets.token_hex(4)}.parquet", io.BytesIO()
        rows.write_parquet(content)
        self._shelf.write(name, content.getvalue())
        return Part(name, partition, end, len(rows), int((rows["kind"] == "erasures").sum()))
