"""Whole files, checked before any of them is handed on."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Self

from watchnext.client.bodies import Batch, batched
from watchnext.errors import BadInput
from watchnext.events import EVENT_TYPES
from watchnext.fields import MAX_PROBLEMS_SHOWN, MILLISECONDS_FROM, now_ms
from watchnext.files.cells import SKIP, UNITS
from watchnext.files.columns import FIELDS, Plan, match_fields, plan_columns
from watchnext.files.options import Kind, ReadOptions
from watchnext.files.rows import RowMaker, Rows
from watchnext.files.spool import Spool
from watchnext.files.tables import read_chunks
from watchnext.files.times import DATE_ORDERS


@dataclass
class FileReport:
    """How one file was read."""

    path: Path
    format: str = ""
    plan: Plan = field(default_factory=Plan)
    rows: int = 0
    untimed: int = 0
    in_future: int = 0
    left_out: int = 0
    bad_rows: int = 0
    problems: list[str] = field(default_factory=list)  # the first few

    def notes(self) -> list[str]:
        """What the user should know even when all went well."""
        notes = [f"Columns not used: {', '.join(self.plan.unused)}."] if self.plan.unused else []
        notes += self.plan.notes if self.rows or self.left_out else ["It has no rows."]
        counts = {
            "Rows without a time, taken in their order as the newest": self.untimed,
            "Rows with a time in the future, which counts as now": self.in_future,
            "Rows of a skipped type": self.left_out,
            "Bad rows skipped": self.bad_rows,
        }
        return notes + [f"{what}: {count:,}." for what, count in counts.items() if count]


class CheckedFiles:
    """`total` good rows, ready to send. Use it in a `with` block, which frees its temporary files."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self.files: list[FileReport] = []
        self._by_time = Spool()
        self._by_row = Spool()
        self._newest_ms = 0
        self._saved_ms = 0

    @property
    def total(self) -> int:
        return len(self._by_time) + len(self._by_row)

    def lines(self) -> Iterator[bytes]:
        """Each row as a line of JSON: events by time, and anything else in row order."""
        if self.kind != "events":
            return iter(self._by_row)
        # Rows without a time end when their file was saved, so that a second import gives them the same ones.
        count = len(self._by_row)
        last_ms = min(max(self._saved_ms, self._newest_ms + count, int(MILLISECONDS_FROM) + count), now_ms())
        numbered = enumerate(self._by_row, last_ms - count + 1)
        return chain(self._by_time, (b'%b,"timestamp":%d}\n' % (line[:-2], ms) for ms, line in numbered))

    def batches(self) -> Iterator[Batch]:
        """`lines` as NDJSON request bodies."""
        return batched(self.lines())

    def _add(self, rows: Rows, report: FileReport) -> None:
        pairs = list(zip(rows.times_ms, rows.lines, strict=True))
        timed = [(time, line) for time, line in pairs if time is not None]
        self._by_time.add(timed)
        self._by_row.add((0, line) for time, line in pairs if time is None)
        now = now_ms()
        past = [time for time, _ in timed if time <= now]
        self._newest_ms = max(self._newest_ms, max(past, default=0))
        report.rows += len(pairs)
        report.in_future += len(timed) - len(past)
        report.left_out += rows.left_out
        if self.kind == "events" and len(timed) < len(pairs):
            report.untimed += len(pairs) - len(timed)
            self._saved_ms = max(self._saved_ms, report.path.stat().st_mtime_ns // 1_000_000)

    def close(self) -> None:
        self._by_time.close()
        self._by_row.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read_files(
    kind: Kind,
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    on_rows: Callable[[int], object] = lambda count: None,
) -> CheckedFiles:
    """Read and check every row, or raise `BadInput`. `on_rows` hears how many more have been read."""
    options = options or ReadOptions()
    _check_options(kind, options)
    checked = CheckedFiles(kind)
    try:
        for path in paths:
            checked.files.append(report := FileReport(path))
            try:
                _read_file(checked, report, options, on_rows)
            except (BadInput, OSError, EOFError, UnicodeError, zlib.error) as error:
                raise BadInput(f"{path}: {_explained(error)}") from None
            _refuse_bad_rows(report, options)
    except BaseException:
        checked.close()
        raise
    return checked


def _read_file(
    checked: CheckedFiles, report: FileReport, options: ReadOptions, on_rows: Callable[[int], object]
) -> None:
    kind = checked.kind
    maker = RowMaker(kind, options)

    def known_names(names: Sequence[str]) -> int:
        return len(match_fields(kind, names, options))

    for chunk in read_chunks(report.path, kind, options.encoding, known_names):
        report.format = chunk.format
        if chunk.lines or (chunk.separator and not report.plan.fields):  # a header alone is checked too
            report.plan = plan_columns(kind, chunk, options)
        rows = maker.make(chunk, report.plan) if chunk.lines else Rows([], [], chunk.problems, 0)
        checked._add(rows, report)
        report.bad_rows += len(rows.problems)
        shown = rows.problems[: MAX_PROBLEMS_SHOWN - len(report.problems)]
        report.problems += [problem.described(chunk.counted_in) for problem in shown]
        on_rows(len(chunk.lines))
        if report.bad_rows > MAX_PROBLEMS_SHOWN and not options.skip_bad_rows:
            return


def _refuse_bad_rows(report: FileReport, options: ReadOptions) -> None:
    if not report.bad_rows or (options.skip_bad_rows and report.rows):
        return
    many = report.bad_rows > MAX_PROBLEMS_SHOWN
    count = f"more than {MAX_PROBLEMS_SHOWN}" if many else str(report.bad_rows)
    mend = "Nothing was taken from it. Mend the file, or add --skip-bad-rows to leave such rows out."
    advice = "No row of it can be read." if options.skip_bad_rows else mend
    listed = "".join(f"  {problem}\n" for problem in report.problems)
    raise BadInput(f"{report.path} has {count} bad row{'s' * (report.bad_rows > 1)}:\n{listed}{advice}")


def _explained(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        return (
            f"it is not {error.encoding} text, near {near!r}. Name its encoding, such as "
            "--encoding cp1252, --encoding latin-1 or --encoding utf-16."
        )
    if isinstance(error, EOFError | zlib.error):
        return f"its gzip data is damaged or cut short ({error})."
    return f"{error.strerror}." if isinstance(error, OSError) and error.strerror else str(error)


def _check_options(kind: Kind, options: ReadOptions) -> None:
    for target in options.columns:
        _require(target, FIELDS[kind], f"--column starts with a field of {kind}")
    for target, unit in options.units.items():
        _require(target, [each for each in FIELDS[kind] if each in UNITS], "--unit starts with a field")
        _require(unit, list(UNITS[target]), f"--unit {target} takes a unit")
    for name in options.types.values():
        _require(name, [*EVENT_TYPES, SKIP], "--type ends with a type")
    if options.decimal:
        _require(options.decimal, ["point", "comma"], "--decimal takes a mark")
    if options.date_format and "%" not in options.date_format:
        rule = "--date-format takes a pattern such as %d.%m.%Y or an order"
        _require(options.date_format, DATE_ORDERS, rule)
    elif options.date_format:
        try:
            datetime.strptime(datetime.now(UTC).strftime(options.date_format), options.date_format)
        except (ValueError, re.error):
            raise BadInput("--date-format takes a strptime pattern, such as '%d.%m.%Y %H:%M'.") from None
    if options.encoding:
        try:
            "".encode(options.encoding)
        except LookupError:
            raise BadInput(f"--encoding {options.encoding} is not known. Try cp1252 or utf-16.") from None


def _require(value: str, allowed: Sequence[str], rule: str) -> None:
    if value not in allowed:
        raise BadInput(f"{rule}: one of {', '.join(allowed)}. It got {value!r}.")
