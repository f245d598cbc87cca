"""`watchnext evaluate`. Heavy imports wait until it runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from watchnext_cli import file_options as options
from watchnext_cli.importing import read_aloud

if TYPE_CHECKING:
    from watchnext.archive.history import History
    from watchnext.files import ReadOptions

MoreFiles = list[Path] | None


def evaluate(
    files: options.Files,
    test: Annotated[MoreFiles, typer.Option(help="Test on this file, not on the log's last tenth.")] = None,
    videos: Annotated[
        MoreFiles, typer.Option(help="The catalogue.  [default: NAME.videos.* beside NAME.events.*]")
    ] = None,
    users: Annotated[MoreFiles, typer.Option(help="Viewers' profiles.")] = None,
    k: Annotated[int, typer.Option("--k", "-k", min=1, max=100, help="The length of the lists.")] = 10,
    method: Annotated[list[str] | None, typer.Option(help="Compare only these with the blend.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write a report with plots to this file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
    column: options.Columns = None,
    unit: options.Units = None,
    types: options.Types = None,
    ignore: options.Ignore = None,
    date_format: options.DateFormat = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
) -> None:
    """Compare every method on your own log. Needs no running system."""
    from rich.console import Console

    from watchnext.errors import BadInput
    from watchnext.funnel.request import BLEND, METHOD_NAMES
    from watchnext.settings import load_settings
    from watchnext_cli.show import print_json

    if unknown := set(method or ()) - {BLEND, *METHOD_NAMES}:
        raise BadInput(f"There is no method {min(unknown)!r}. Choose from {', '.join(METHOD_NAMES)}.")
    if html and not html.parent.is_dir():
        raise BadInput(f"The report cannot be written: there is no folder {html.parent}.")
    how = options.read_options(
        column=column,
        unit=unit,
        types=types,
        ignore=ignore,
        date_format=date_format,
        decimal=decimal,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
    )
    settings = load_settings()
    beside = [
        file.with_name(file.name.replace(".events.", ".videos.")) for file in files if ".events." in file.name
    ]
    history = _read_history(files, videos or list(filter(Path.exists, beside)), users or [], how)
    held_out = _read_history(test, [], [], how).events if test else None

    from watchnext.training.evaluation import evaluate

    with Console(stderr=True).status("Evaluating") as spinner:
        methods = [name for name in METHOD_NAMES if not method or name in method]
        report = evaluate(
            history, held_out, settings, k, methods, lambda stage: spinner.update(stage.capitalize())
        )
    if html:
        from watchnext.training.html_report import render

        html.write_text(render(report), encoding="utf-8")
    (print_json if as_json else _print_report)(report)


def _read_history(events: list[Path], videos: list[Path], users: list[Path], how: "ReadOptions") -> "History":
    import polars as pl

    from watchnext.archive.history import History
    from watchnext.archive.rows import events_frame
    from watchnext.catalog import VIDEOS
    from watchnext.events import parse_events
    from watchnext.fields import now_ms, parse_rows
    from watchnext.files import ReadOptions
    from watchnext.profiles import PROFILES

    with read_aloud("events", events, how) as checked:
        frames = [events_frame(parse_events(batch.body, now_ms())) for batch in checked.batches()]
    history = History(pl.concat([events_frame([]), *frames]))
    plainly = ReadOptions(encoding=how.encoding, skip_bad_rows=how.skip_bad_rows)
    for kind, stored_as, paths, rows in (
        ("videos", "videos", videos, VIDEOS),
        ("users", "profiles", users, PROFILES),
    ):
        if paths:
            with read_aloud(kind, paths, plainly) as checked:  # type: ignore[arg-type]
                for batch in checked.batches():
                    for patch in parse_rows(rows, batch.body):
                        history.change(stored_as, patch)
    return history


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
