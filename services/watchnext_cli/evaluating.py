"""`watchnext evaluate`. Heavy imports wait until it runs."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from watchnext.errors import BadInput, WatchnextError
from watchnext_cli.file_options import Files, with_file_options
from watchnext_cli.importing import read_aloud

if TYPE_CHECKING:
    from watchnext.archive.history import History
    from watchnext.files import Kind, ReadOptions

MoreFiles = list[Path] | None
Methods = list[str] | None


def _file(help: str) -> Any:
    return typer.Option(metavar="FILE", help=help)


@with_file_options
def evaluate(
    files: Files,
    test: Annotated[MoreFiles, _file("Test on this file, not on the log's last tenth.")] = None,
    videos: Annotated[MoreFiles, _file("The catalogue.  [default: X.videos.* beside X.events.*]")] = None,
    users: Annotated[MoreFiles, _file("Viewers' profiles.")] = None,
    k: Annotated[int, typer.Option("--k", "-k", min=1, max=100, help="The length of the lists.")] = 10,
    method: Annotated[Methods, typer.Option(metavar="NAME", help="Compare only these and the blend.")] = None,
    html: Annotated[Path | None, _file("Write a report with plots to this file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
    *,
    how: "ReadOptions",
) -> None:
    """Compare every method on your own log. Needs no running system."""
    from rich.console import Console

    from watchnext.funnel.request import BLEND, METHOD_NAMES
    from watchnext.settings import load_settings
    from watchnext_cli.show import print_json

    if not find_spec("torch"):
        raise WatchnextError("`evaluate` trains models. Install requirements/training.txt, which has torch.")
    if unknown := set(method or ()) - {BLEND, *METHOD_NAMES}:
        raise BadInput(f"There is no method {min(unknown)!r}. Choose from {', '.join(METHOD_NAMES)}.")
    if html and not html.parent.is_dir():
        raise BadInput(f"The report cannot be written: there is no folder {html.parent}.")
    settings = load_settings()
    history = _read_history(files, videos or _catalogues_beside(files), users or [], how)
    held_out = _read_history(test, [], [], how).events if test else None

    from watchnext.training.evaluation import evaluate

    methods = [name for name in METHOD_NAMES if not method or name in method]
    with Console(stderr=True).status("Evaluating") as spinner:

        def show(stage: str) -> None:
            spinner.update(stage.capitalize())

        report = evaluate(history, held_out, settings, k, methods, show)
    if html:
        from watchnext.training.html_report import render

        html.write_text(render(report), encoding="utf-8")
    (print_json if as_json else _print_report)(report)


def _catalogues_beside(files: list[Path]) -> list[Path]:
    logs = (file for file in files if ".events." in file.name)
    beside = (log.with_name(log.name.replace(".events.", ".videos.")) for log in logs)
    return list(filter(Path.exists, beside))


def _read_history(events: list[Path], videos: list[Path], users: list[Path], how: "ReadOptions") -> "History":
    import polars as pl

    from watchnext.archive.history import History
    from watchnext.archive.rows import events_frame
    from watchnext.catalog import VIDEOS
    from watchnext.events import parse_events
    from watchnext.fields import now_ms
    from watchnext.files import ReadOptions
    from watchnext.profiles import PROFILES

    with read_aloud("events", events, how) as checked:
        frames = [events_frame(parse_events(batch.body, now_ms())) for batch in checked.batches()]
    history = History(pl.concat([events_frame([]), *frames]))
    plainly = ReadOptions(encoding=how.encoding, skip_bad_rows=how.skip_bad_rows)
    for video in _read_rows("videos", videos, plainly, VIDEOS):
        history.change("videos", video)
    for profile in _read_rows("users", users, plainly, PROFILES):
        history.change("profiles", profile)
    return history


def _read_rows(kind: "Kind", paths: list[Path], how: "ReadOptions", schema: Any) -> Iterator[dict[str, Any]]:
    from watchnext.fields import parse_rows

    with read_aloud(kind, paths, how) as checked:
        for batch in checked.batches():
            yield from parse_rows(schema, batch.body)


def _print_report(report: dict[str, Any]) -> None:
    from watchnext.training.measures import MEASURES, as_cell
    from watchnext_cli.show import print_table

    titles = [title.format(k=report["k"]) for title in MEASURES.values()]
    rows = [
        (name, *(as_cell(scores, measure) for measure in MEASURES))
        for name, scores in report["methods"].items()
    ]
    print_table(("method", *titles), rows)
    print(f"\n{report['summary']}")
