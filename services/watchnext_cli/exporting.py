"""`watchnext export`: from the running system, or from the archive alone."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from watchnext.archive.archive import Archive
from watchnext.archive.exporting import FILE_NAMES, export
from watchnext.archive.history import read_archived
from watchnext.errors import WatchnextError
from watchnext.files import Kind
from watchnext.settings import load_settings
from watchnext.shelf import Folder, open_shelf
from watchnext_cli.connection import connect


def export_live(folder: Path) -> None:
    with connect() as client:
        _write(folder, client.export)


def export_archived(folder: Path) -> None:
    settings = load_settings()
    archive = Archive(open_shelf(settings, "archive"))
    if not archive.manifest().parts:  # empty files would pass for a backup, and could replace one
        raise WatchnextError(
            f"Nothing is archived in {settings.s3 or settings.data.absolute()}. "
            "Set the trainer's WATCHNEXT_DATA, or its WATCHNEXT_S3 and WATCHNEXT_NAMESPACE."
        )
    _write(folder, partial(export, read_archived(archive)))


def _write(folder: Path, content_of: Callable[[Kind], bytes]) -> None:
    for kind, name in FILE_NAMES.items():
        Folder(folder).write(name, content_of(kind))
        print(folder / name)
