"""The options of every command that reads users' files. Light to import, so that `--help` is quick."""

from collections.abc import Callable
from functools import update_wrapper
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from watchnext.errors import BadInput

if TYPE_CHECKING:
    from watchnext.files import ReadOptions


def _option(name: str, metavar: str | None, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False, rich_help_panel="Reading files")


Files = Annotated[
    list[Path],
    typer.Argument(metavar="FILE", help="CSV, NDJSON, JSON, Parquet or MovieLens; text may be gzipped."),
]
Columns = Annotated[
    list[str] | None, _option("--column", "FIELD=NAME", "Read a field from this column, as in video_id=item.")
]
Units = Annotated[
    list[str] | None,
    _option("--unit", "FIELD=UNIT", "A column's unit, as in watch_seconds=ms or watch_fraction=percent."),
]
Types = Annotated[
    list[str] | None,
    _option("--type", "WORD=TYPE", "What an event type of yours means, as in share=like or login=skip."),
]
Ignore = Annotated[list[str] | None, _option("--ignore", "NAME", "Leave this column out.")]
DateFormat = Annotated[
    str | None,
    _option("--date-format", "FORMAT", "dmy or mdy for dates like 01/02/2026, or a strptime pattern."),
]
Decimal = Annotated[str | None, _option("--decimal", "MARK", "point or comma, for numbers like 1,234.")]
Encoding = Annotated[str | None, _option("--encoding", "NAME", "If not UTF-8, as in cp1252 or utf-16.")]
SkipBadRows = Annotated[bool, _option("--skip-bad-rows", None, "Leave out bad rows instead of stopping.")]


def with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the options below in place of the command's `how`, since it has no groups of options."""
    shared = signature(_read_options).parameters
    parameters = {**signature(command).parameters, **shared}
    del parameters["how"]

    def run(**given: Any) -> None:
        how = _read_options(**{name: given.pop(name) for name in shared})
        command(**given, how=how)

    wrapper: Any = update_wrapper(run, command)
    wrapper.__signature__ = Signature(list(parameters.values()))
    wrapper.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return wrapper


def _read_options(
    *,
    column: Columns = None,
    unit: Units = None,
    types: Types = None,
    ignore: Ignore = None,
    date_format: DateFormat = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    skip_bad_rows: SkipBadRows = False,
) -> "ReadOptions":
    from watchnext.files import ReadOptions

    return ReadOptions(
        columns=_pairs(column, "--column", "video_id=item"),
        units=_pairs(unit, "--unit", "watch_seconds=ms"),
        types=_pairs(types, "--type", "share=like"),
        ignore=ignore or (),
        date_format=date_format,
        decimal=decimal,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
    )


def _pairs(texts: list[str] | None, option: str, example: str) -> dict[str, str]:
    pairs = {}
    for text in texts or ():
        name, _, value = map(str.strip, text.partition("="))
        if not name or not value:
            raise BadInput(f"Write {option} as in `{option} {example}`. It got {text!r}.")
        pairs[name] = value
    return pairs
