"""Moving the log into the archive, and erased viewers out of everything that is kept."""

import asyncio

import polars as pl

from watchnext.archive.archive import Archive
from watchnext.archive.erasing import NO_ENDINGS, last_seen
from watchnext.archive.history import read_rows
from watchnext.errors import WatchnextError
from watchnext.log.base import Log, Trimmed
from watchnext.log.records import Erasure, pack
from watchnext.models.shelved import Damaged, ShelvedModels

PASS_BYTES = 16_000_000


async def archive_log(log: Log, archive: Archive) -> None:
    """Archive everything that the log holds now, then trim it."""
    manifest = await asyncio.to_thread(archive.manifest)
    ends = (await log.bounds()).ends
    manifest.require_log(log.identity, ends)
    archived = {partition: manifest.end(partition) for partition in ends}
    while behind := [partition for partition, end in ends.items() if archived[partition] < end]:
        try:
            new = {
                at: await read_rows(log, at, archived[at], ends[at], PASS_BYTES // len(behind))
                for at in behind
            }
        except Trimmed:
            raise WatchnextError(
                "The log has been trimmed beyond the end of this archive. "
                "Give the trainer its earlier WATCHNEXT_DATA or WATCHNEXT_S3."
            ) from None
        await asyncio.to_thread(archive.add, log.identity, archived, new)
        archived |= {partition: end for partition, (_, end) in new.items()}
    await asyncio.to_thread(archive.tidy)
    await log.trim(archived)


async def expire_idle(log: Log, archive: Archive, idle_since_ms: int) -> None:
    """Log the expiry of every archived viewer who has done nothing since then."""

    def find() -> pl.DataFrame:
        seen = pl.concat([NO_ENDINGS, *map(last_seen, archive.frames(archive.manifest()))])
        return last_seen(seen).filter(pl.col("time_ms") <= idle_since_ms)

    for (partition,), idle in (await asyncio.to_thread(find)).group_by("partition"):
        for _, value in pack("expiries", [Erasure(viewer, idle_since_ms) for viewer in idle["viewer"]]):
            await log.append([(partition, value)])


def scrub_models(archive: Archive, models: ShelvedModels) -> None:
    """Carry out on each kept model the erasures that came after it was trained."""
    manifest = archive.manifest()
    endings = archive.endings(manifest)
    for version in models.versions():
        try:
            card = models.card(version)
            done_to = pl.col("partition").replace_strict(card.erased_to, default=0, return_dtype=pl.Int64)
            if erased := set(endings.filter(pl.col("offset") >= done_to)["viewer"]):
                models.forget(card, erased, manifest.reach())
        except Damaged:  # it cannot be mended, and must not keep them
            models.delete(version)
