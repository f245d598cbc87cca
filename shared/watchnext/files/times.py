"""Times as people and other tools write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

from dateutil import parser

from watchnext.fields import LAST_MS, as_ms
from watchnext.files.numbers import Ambiguous, as_number

# Unit -> the milliseconds in one, and the Unix time of its zero.
TIME_UNITS = {"s": (1e3, 0), "ms": (1, 0), "us": (1e-3, 0), "ns": (1e-6, 0), "excel": (864e5, -25569 * 864e5)}
DATE_ORDERS = ("dmy", "mdy")

# Numbers that could be Unix times, but much more likely are not.
_LOOKALIKES = [
    (1900, 2100, "years", "--date-format %Y"),
    (36_526, 55_000, "a spreadsheet's day numbers", "--unit {field}=excel"),
    (1900_01_01, 2100_01_01, "dates", "--date-format %Y%m%d"),
    (1900_01_01_00_00, 2100_01_01_00_00, "dates", "--date-format %Y%m%d%H%M"),
    (1900_01_01_00_00_00, 2100_01_01_00_00_00, "dates", "--date-format %Y%m%d%H%M%S"),
]
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)")
_NUMERIC = re.compile(r"[+-]?[\d\s,.]+([eE][+-]?\d+)?")
_NO_YEAR = datetime(4, 1, 1)  # a leap year that no log has


def date_order(cells: Sequence[Any]) -> str | None:
    """Whether the day or the month comes first, if some date in the column shows it."""
    for cell in cells:
        if type(cell) is str and not cell.isdigit() and (match := _DAY_AND_MONTH.search(cell)):
            may_start_with_year = match[2] == "-" and len(match[4]) == 2
            if max(int(match[1]), int(match[3])) > 12 and not may_start_with_year:
                return "dmy" if int(match[1]) > 12 else "mdy"
    return None


def lookalike(cells: Sequence[Any], field: str) -> str | None:
    """A question for the user, if all of a column's numbers look like something other than Unix time."""
    with suppress(ValueError, TypeError):
        for low, high, what, option in _LOOKALIKES:
            if cells and all(low <= float(str(cell).replace(",", ".")) <= high for cell in cells):
                return (
                    f"holds numbers such as {cells[0]}, which look like {what}. "
                    f"Add {option.format(field=field)}, or --unit {field}=s (or ms) for Unix time"
                )
    return None


def as_time_ms(
    cell: Any, field: str, unit: str | None, date_format: str | None, mark: str | None
) -> int | None:
    """Unix milliseconds, or None for the year 1, which is how Go writes that there is no time."""
    if isinstance(cell, datetime):
        moment = cell
    elif isinstance(cell, date):
        moment = datetime(cell.year, cell.month, cell.day)
    elif date_format and date_format not in DATE_ORDERS and not unit:
        moment = datetime.strptime(str(cell).strip(), date_format)
    elif type(cell) is not str or cell.isdecimal() or (_NUMERIC.fullmatch(cell) and not _has_date(cell)):
        return _from_number(as_number(cell, mark), field, unit)
    else:
        moment = _from_text(cell.strip(), date_format)
    if moment.year == 1:
        return None
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)


def _has_date(text: str) -> bool:
    return bool(re.match(r"\s*\d{1,4}\. ?\d{1,2}\. ?\d", text))


def _from_number(number: float, field: str, unit: str | None) -> int:
    if unit:
        scale, zero = TIME_UNITS[unit]
        if not 0 <= (time_ms := round(number * scale + zero)) <= LAST_MS:
            raise ValueError(f"in {unit}, it is not between the years 1970 and 9999")
        return time_ms
    if number > LAST_MS:
        raise ValueError(f"it is too large for Unix milliseconds. Add --unit {field}=us or --unit {field}=ns")
    return as_ms(number)


def _from_text(text: str, order: str | None) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if match := _DAY_AND_MONTH.search(text):
        first, second = int(match[1]), int(match[3])
        if order is None and first != second:
            raise Ambiguous("the day or the month may come first. Add --date-format dmy or --date-format mdy")
        if (second if order == "dmy" else first) > 12:
            raise ValueError(f"it is not a date in the order {order or 'dmy or mdy'}, as the others are")
    try:
        # dateutil reads GMT+1 as POSIX does, an hour behind; people and JavaScript mean an hour ahead.
        text = re.sub(r"(GMT|UTC)(?=[+-]\d)| \(.*\)$", "", text)
        moment = parser.parse(text, default=_NO_YEAR, dayfirst=bool(match) and order == "dmy", tzinfos=_zone)
    except (parser.ParserError, OverflowError):
        moment = _NO_YEAR
    if moment.year == _NO_YEAR.year:
        raise ValueError(
            "it is not a date. Write 2026-03-01T12:00:00Z, or give its pattern with --date-format"
        )
    return moment


def _zone(name: str | None, offset_seconds: int | None) -> int | None:
    if name and offset_seconds is None:
        raise ValueError(f"{name} can name several time zones. Write an offset, such as +01:00")
    return offset_seconds
