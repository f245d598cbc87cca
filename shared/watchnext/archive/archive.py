"""The archive: Parquet files that each hold a run of one partition, listed by a manifest."""

import io
import secrets
from collections.abc import Iterator

import msgspec
import polars as pl

from watchnext.archive.erasing import NO_ENDINGS, endings_in, without_ended
from watchnext.archive.rows import ENDINGS, is_kind, to_records
from watchnext.errors import Unavailable, WatchnextError
from watchnext.log.base import Offsets
from watchnext.log.records import Placed
from watchnext.shelf import Shelf, read_if_there

FORMAT = 1
MANIFEST = "manifest.json"
FULL_ROWS = 100_000  # a smaller last file is rewritten with what comes next
REPLAY_ROWS = 10_000
OVERTAKEN = "Another trainer has written to the archive."


class Part(msgspec.Struct):
    name: str
    partition: int
    end: int  # it holds the offsets from the end of the one before, up to this
    rows: int
    endings: int


class Manifest(msgspec.Struct):
    format: int = FORMAT
    log: str | None = None
    parts: list[Part] = []
    turn: str = ""  # new at each write, so that a writer who missed one is refused

    def end(self, partition: int) -> int:
        return max((part.end for part in self.parts if part.partition == partition), default=0)

    def reach(self) -> Offsets:
        """The end of each partition that has one."""
        return {part.partition: part.end for part in self.parts}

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


def _parse(content: bytes | None) -> Manifest:
    if content is None:
        return Manifest()
    try:
        if (found := msgspec.json.decode(content, type=dict).get("format")) != FORMAT:
            raise WatchnextError(f"The archive has format {found}. Upgrade watchnext to open it.")
        return msgspec.json.decode(content, type=Manifest)
    except (ValueError, msgspec.DecodeError) as error:
        raise WatchnextError(f"The archive's {MANIFEST} is damaged: {error}. Restore it.") from None


class Rewritten(Unavailable):
    """The trainer replaced a file while it was being read, so the reading has to start again."""


class Archive:
    """Any process may read. Of two trainers that write at once, one is refused."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._endings_by_part: dict[str, pl.DataFrame] = {}
        self._replaying: dict[int, tuple[str, pl.DataFrame]] = {}

    def manifest(self) -> Manifest:
        return _parse(read_if_there(self._shelf, MANIFEST))

    def _read(self, part: Part) -> pl.DataFrame:
        try:
            return pl.read_parquet(self._shelf.read(part.name))
        except FileNotFoundError:
            if part in self.manifest().parts:
                raise WatchnextError(f"The archive's file {part.name} is missing. Restore it.") from None
            raise Rewritten("The archive is being rewritten.") from None
        except pl.exceptions.PolarsError as error:
            raise WatchnextError(f"The archive's file {part.name} is damaged: {error}. Restore it.") from None

    def frames(self, manifest: Manifest) -> Iterator[pl.DataFrame]:
        """Every row, each partition's in order."""
        return map(self._read, manifest.parts)

    def endings(self, manifest: Manifest) -> pl.DataFrame:
        known = self._endings_by_part
        self._endings_by_part = {
            part.name: known[part.name] if part.name in known else endings_in(self._read(part))
            for part in manifest.parts
            if part.endings
        }
        return pl.concat([NO_ENDINGS, *self._endings_by_part.values()])

    def erasures(self, manifest: Manifest) -> pl.DataFrame:
        """The endings that also hold for rows yet to come."""
        return self.endings(manifest).filter(is_kind("erasures"))

    def replay(self, partition: int, start: int) -> tuple[list[Placed], int]:
        """Some records from this offset on, and the offset that they reach."""
        parts = (part for part in self.manifest().parts if part.partition == partition and part.end > start)
        if not (part := next(parts, None)):
            raise Unavailable(
                f"Partition {partition} no longer has offset {start}, and this process finds no archive of it. "
                "Give it the trainer's WATCHNEXT_DATA or WATCHNEXT_S3."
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

    def add(self, log_identity: str, starts: Offsets, new: dict[int, tuple[pl.DataFrame, int]]) -> None:
        """Store each partition's rows from `starts` up to a new end, and carry out their endings."""
        seen = read_if_there(self._shelf, MANIFEST)
        manifest = _parse(seen)
        if any(manifest.end(partition) != starts[partition] for partition in new):
            raise Unavailable(OVERTAKEN)
        fresh = pl.concat([NO_ENDINGS, *(endings_in(rows) for rows, _ in new.values())])
        endings = pl.concat([self.erasures(manifest), fresh])
        parts = [self._scrub(part, fresh) for part in manifest.parts] if len(fresh) else manifest.parts
        for partition, (rows, end) in new.items():
            rows = without_ended(rows, endings)
            last = next((part for part in reversed(parts) if part.partition == partition), None)
            if last and last.rows < FULL_ROWS:
                parts.remove(last)
                rows = pl.concat([self._read(last), rows])
            parts.append(self._write(partition, end, rows))
        self._commit(seen, Manifest(FORMAT, log_identity, parts))

    def tidy(self) -> None:
        """Delete the files that a crash left."""
        seen = read_if_there(self._shelf, MANIFEST)
        if seen and self._strays(manifest := _parse(seen)):
            self._commit(seen, manifest)

    def _strays(self, manifest: Manifest) -> set[str]:
        return set(self._shelf.names()) - {MANIFEST, *(part.name for part in manifest.parts)}

    def _commit(self, seen: bytes | None, manifest: Manifest) -> None:
        # Listed before the swap. If another trainer wrote one of these, the swap dooms its manifest too.
        strays, manifest.turn = self._strays(manifest), secrets.token_hex(8)
        if not self._shelf.swap(MANIFEST, seen, msgspec.json.encode(manifest)):
            raise Unavailable(OVERTAKEN)
        for name in strays:
            self._shelf.delete(name)

    def _scrub(self, part: Part, endings: pl.DataFrame) -> Part:
        rows = self._read(part)
        kept = without_ended(rows, endings)
        return part if kept.equals(rows) else self._write(part.partition, part.end, kept)

    def _write(self, partition: int, end: int, rows: pl.DataFrame) -> Part:
        name, content = f"{partition:04}-{end:012}-{secrets.token_hex(4)}.parquet", io.BytesIO()
        rows.write_parquet(content)
        self._shelf.write(name, content.getvalue())
        return Part(name, partition, end, len(rows), len(rows.filter(is_kind(*ENDINGS))))
