"""A chunk of cells as checked lines of JSON under the product's field names."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress
from operator import and_
from typing import Any

import msgspec
from msgspec import UNSET

from watchnext.catalog import VIDEOS
from watchnext.errors import BadInput
from watchnext.events import parse_events
from watchnext.fields import LAST_MS, MILLISECONDS_FROM, BadRows, as_rfc3339, parse_rows
from watchnext.files.cells import IDS, NUMBERS, PERIODS, SKIP, TIMES, Convert, as_text, converter
from watchnext.files.columns import Column, Plan
from watchnext.files.numbers import Ambiguous
from watchnext.files.options import Kind, ReadOptions
from watchnext.files.sources import TOTALS, plain
from watchnext.files.tables import Chunk, Problem
from watchnext.profiles import PROFILES

CHECKS = {
    "events": lambda body: parse_events(body, LAST_MS),
    "videos": lambda body: parse_rows(VIDEOS, body),
    "users": lambda body: parse_rows(PROFILES, body),
}
# How databases and spreadsheets write an empty cell. In an id or a title they are taken at their word.
EMPTY_MARKS = {"NULL", "null", "\\N", "N/A"}
ALWAYS_TEXT = (*IDS, "title", "query", "follows")

_shortened = reprlib.Repr()
_shortened.maxstring = _shortened.maxother = 60


@dataclass
class Rows:
    lines: list[bytes]
    times_ms: list[int | None]  # of events only
    problems: list[Problem]
    left_out: int  # rows of a type that the user chose to skip


class RowMaker:
    """Serves one file, so that what a column's first cells settle holds for the rest of it."""

    def __init__(self, kind: Kind, options: ReadOptions) -> None:
        self._kind = kind
        self._options = options
        self._converters: dict[tuple[str, Column], Convert] = {}

    def make(self, chunk: Chunk, plan: Plan) -> Rows:
        bad = _totals_rows(chunk, plan) if self._kind == "videos" and chunk.separator else {}
        values = {field: self._values(field, column, chunk, bad) for field, column in plan.fields.items()}
        if plan.groups:
            values["groups"] = _with_groups(values.get("groups"), plan.groups, chunk, bad)
        if "rating" in values and "type" not in values:
            values["type"] = _types_of_rated(values)
        if "timestamp" in values:  # a row without a time is given one later
            values["timestamp"] = [UNSET if time is None else time for time in values["timestamp"]]
        stamps = values.get("timestamp", [UNSET] * len(chunk.lines))
        times = [None if time is UNSET else time for time in stamps]
        for field in values.keys() & TIMES:
            values[field] = _sendable_times(values[field])
        skipped = {row for row, name in enumerate(values.get("type", ())) if name == SKIP}
        lines = _as_lines(values)
        unchecked = [row for row in range(len(lines)) if row not in bad and row not in skipped]
        self._check(lines, unchecked, chunk, bad)
        keep = [row not in bad and row not in skipped for row in range(len(lines))]
        problems = chunk.problems + [problem for row, problem in bad.items() if row not in skipped]
        problems.sort(key=lambda problem: problem.line)
        rows = Rows(list(compress(lines, keep)), list(compress(times, keep)), problems, len(skipped))
        for name, column in plan.reactions.items():
            marked = (cell in (1, "1") for cell in chunk.columns[column.position])
            chosen = list(map(and_, keep, marked))
            reactions: dict[str, Sequence[Any]] = {
                field: list(compress(values[field], chosen))
                for field in ("user_id", "video_id", "timestamp")
                if field in values
            }
            rows.lines += _as_lines({**reactions, "type": [name] * sum(chosen)})
            rows.times_ms += compress(times, chosen)
        return rows

    def _values(self, field: str, column: Column, chunk: Chunk, bad: dict[int, Problem]) -> Sequence[Any]:
        cells = chunk.columns[column.position]
        if chunk.separator and field in IDS:
            return cells
        empty: set[str] = {""} if field in TIMES + PERIODS + NUMBERS else set()
        if chunk.separator and field not in ALWAYS_TEXT:
            # Among events, N/A may stand for an amount that went missing, and no amount means a view.
            empty |= EMPTY_MARKS - {"N/A"} if self._kind == "events" else EMPTY_MARKS
        if empty:
            cells = [UNSET if type(cell) is str and cell.strip() in empty else cell for cell in cells]
        if (field, column) not in self._converters:
            if not (filled := [cell for cell in cells if cell is not UNSET and cell is not None]):
                return cells
            self._converters[field, column] = converter(
                field, column.name, column.unit, filled, chunk.separator, self._options
            )
        convert = self._converters[field, column]
        return _converted(field, cells, cache(convert) if chunk.separator else convert, chunk, bad)

    def _check(self, lines: list[bytes], rows: list[int], chunk: Chunk, bad: dict[int, Problem]) -> None:
        """The schemas stop at the first bad row, so a refused run of rows is checked again in parts."""
        if not rows:
            return
        try:
            CHECKS[self._kind](b"[%b]" % b",".join([lines[row] for row in rows]))
        except BadRows as error:
            if len(rows) == 1:
                problem = error.problems[0]
                cause = problem["cause"].replace("Field required", "it is empty")
                bad[rows[0]] = Problem(chunk.lines[rows[0]], problem["field"], cause)
                return
            step = max(len(rows) // 16, 1)
            for start in range(0, len(rows), step):
                self._check(lines, rows[start : start + step], chunk, bad)


def _totals_rows(chunk: Chunk, plan: Plan) -> dict[int, Problem]:
    """A video needs only an id, so a spreadsheet's totals would pass for one. They have no other words."""
    found = {}
    position = plan.fields["video_id"].position
    others = [column for index, column in enumerate(chunk.columns) if index != position]
    for row, label in enumerate(chunk.columns[position]):
        if label is not UNSET and others and plain(label) in TOTALS:
            rest = "".join(column[row] or "" for column in others)
            if not any(map(str.isalpha, rest)):
                cause = f"{label!r} looks like a totals row. Remove it, or give it a title if it is a video"
                found[row] = Problem(chunk.lines[row], "video_id", cause)
    return found


def _converted(
    field: str, cells: Sequence[Any], convert: Convert, chunk: Chunk, bad: dict[int, Problem]
) -> list[Any]:
    values = list(cells)
    for row, cell in enumerate(cells):
        if cell is not UNSET and cell is not None:
            try:
                values[row] = convert(cell)
            except (ValueError, OverflowError) as error:
                problem = Problem(chunk.lines[row], field, f"{_shortened.repr(cell)}: {error}")
                if isinstance(error, Ambiguous):
                    raise BadInput(f"{problem.described(chunk.counted_in)}.") from None
                values[row] = UNSET
                bad.setdefault(row, problem)
    return values


def _with_groups(
    given: Sequence[Any] | None, columns: list[Column], chunk: Chunk, bad: dict[int, Problem]
) -> list[Any]:
    groups = list(given or [UNSET] * len(chunk.lines))
    for column in columns:
        name = "_".join(column.name.lower().split())
        for row, value in enumerate(_converted(name, chunk.columns[column.position], as_text, chunk, bad)):
            if value and value.strip() and value.strip() not in EMPTY_MARKS:
                groups[row] = {name: value.strip(), **(groups[row] or {})}
    return groups


def _types_of_rated(values: dict[str, Sequence[Any]]) -> list[Any]:
    """A row with a rating and nothing about playback is a rating, not a watch."""
    types = [UNSET if rating is UNSET or rating is None else "rate" for rating in values["rating"]]
    for field in values.keys() & {"watch_seconds", "watch_fraction", "position_seconds"}:
        types = [
            name if amount in (UNSET, None) else UNSET
            for name, amount in zip(types, values[field], strict=True)
        ]
    return types


def _sendable_times(times_ms: Sequence[Any]) -> list[Any]:
    """A small number would be read as seconds, so times before March 1973 travel as text."""
    return [as_rfc3339(time) if type(time) is int and time < MILLISECONDS_FROM else time for time in times_ms]


@cache
def _struct_of(fields: tuple[str, ...]) -> type:
    return msgspec.defstruct("Row", fields, gc=False)


def _as_lines(values: dict[str, Sequence[Any]]) -> list[bytes]:
    """msgspec leaves UNSET fields out."""
    rows = list(map(_struct_of(tuple(values)), *values.values()))
    return msgspec.json.Encoder().encode_lines(rows).splitlines(keepends=True)
