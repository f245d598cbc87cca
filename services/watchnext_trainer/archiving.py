"""Moving the log into the archive, and erased viewers out of everything that is kept."""

import asyncio

from watchnext.archive.archive import Archive
from watchnext.archive.history import read_rows
from watchnext.errors import WatchnextError
from watchnext.log.base import Log, Trimmed
from watchnext.models.shelved import Damaged, ShelvedModels

PASS_BYTES = 16_000_000


async def archive_log(log: Log, archive: Archive) -> None:
    """Archive everything that the log holds now, then trim it."""
    manifest = await asyncio.to_thread(archive.manifest)
    ends = (await log.bounds()).ends
    manifest.require_log(log.identity, ends)
    archived = manifest.ends(log.partitions)
    while behind := [partition for partition, end in ends.items() if archived[partition] < end]:
        try:
            new = {
                at: await read_rows(log, at, archived[at], ends[at], PASS_BYTES // len(behind))
                for at in behind
            }
        except Trimmed:
            raise WatchnextError(
                "The log has been trimmed beyond the end of this archive. Give the trainer its earlier WATCHNEXT_DATA."
            ) from None
        await asyncio.to_thread(archive.add, log.identity, new)
        archived |= {partition: end for partition, (_, end) in new.items()}
    await log.trim(archived)


def scrub_models(archive: Archive, models: ShelvedModels) -> None:
    """Carry out on each kept model the erasures that came after it was trained."""
    manifest = archive.manifest()
    erasures = sum(part.erasures for part in manifest.parts)
    for version in models.versions():
        try:
            if (card := models.card(version)).erasures < erasures:
                models.forget(card, set(archive.erased(manifest)), erasures)
        except Damaged:  # it cannot be mended, and must not keep them
            models.delete(version)
