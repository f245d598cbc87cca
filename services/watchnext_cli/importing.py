"""`watchnext import`: send files to the running system. Heavy imports wait until a command runs."""

import time
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchnext.errors import Unavailable
from watchnext_cli.file_options import Files, with_file_options

if TYPE_CHECKING:
    from rich.progress import Progress

    from watchnext.client import Client
    from watchnext.files import CheckedFiles, Kind, ReadOptions

ROWS_PREVIEWED = 5
NOUNS = {"events": "event", "videos": "video", "users": "viewer"}

app = typer.Typer(help="Send files to the running system, and wait until they apply.", no_args_is_help=True)

DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Check the files and show how they are read; send nothing.")
]


def _add_command(kind: "Kind", summary: str) -> None:
    @app.command(kind, help=summary)
    @with_file_options
    def command(files: Files, dry_run: DryRun = False, *, how: "ReadOptions") -> None:
        (_preview if dry_run else _import)(kind, files, how)


_add_command("events", "Import watches, likes, ratings and searches, oldest first.")
_add_command("videos", "Import the catalogue. An empty cell keeps the value that a video has.")
_add_command("users", "Import viewers' profiles. A column such as country becomes a group.")


def read_aloud(kind: "Kind", files: list[Path], how: "ReadOptions") -> "CheckedFiles":
    """`read_files`, with a progress bar and each file's notes on stderr."""
    from watchnext.files import read_files

    with _progress() as progress:
        task = progress.add_task("Checking", total=None)
        checked = read_files(kind, files, how, lambda rows: progress.advance(task, rows))
    for report in checked.files:
        for note in report.notes() + report.problems:
            typer.echo(f"{report.path}: {note}", err=True)
    return checked


def _preview(kind: "Kind", files: list[Path], how: "ReadOptions") -> None:
    with read_aloud(kind, files, how) as checked:
        for report in checked.files:
            plan = report.plan
            typer.echo(f"{report.path}: {', '.join(filter(None, [report.format, plan.source]))}")
            readings = [
                *plan.fields.items(),
                *(("groups", column) for column in plan.groups),
                *((f"{name} events", column) for name, column in plan.reactions.items()),
            ]
            for field, column in readings:
                typer.echo(f"  {field:<16} <- {column.name}{f' ({column.unit})' if column.unit else ''}")
        for line in islice(checked.lines(), ROWS_PREVIEWED):
            typer.echo(line, nl=False)
        typer.echo(f"Would import {_counted(checked)}. Nothing was sent.")


def _import(kind: "Kind", files: list[Path], how: "ReadOptions") -> None:
    from watchnext_cli.connection import connect

    started = time.monotonic()
    with connect() as client:
        client.status()  # a wrong address or key should show before a long check, not after it
        with read_aloud(kind, files, how) as checked:
            _send(client, checked)
            typer.echo(f"Imported {_counted(checked)} in {time.monotonic() - started:.1f} s.")


def _send(client: "Client", checked: "CheckedFiles") -> None:
    with _progress() as progress:
        sending = progress.add_task("Sending", total=checked.total)
        try:
            for batch in checked.batches():
                client.request("POST", f"/v1/{checked.kind}", content=batch.body)
                progress.advance(sending, batch.rows)
        except Unavailable as error:
            raise Unavailable(
                f"{error}\nRun the import again: rows that arrived will not count twice."
            ) from None
        applying = progress.add_task("Applying", total=checked.total)
        client.wait_until_applied(
            on_lag=lambda lag: progress.update(applying, completed=max(checked.total - lag, 0))
        )


def _counted(checked: "CheckedFiles") -> str:
    skipped = sum(report.bad_rows + report.left_out for report in checked.files)
    counted = f"{checked.total:,} {NOUNS[checked.kind]}{'s' * (checked.total != 1)}"
    return f"{counted} ({skipped:,} skipped)" if skipped else counted


def _progress() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    columns = "{task.description:<8}", BarColumn(), "{task.completed:,.0f}", TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
