"""Numbers and lengths of time as people write them."""

import re
from collections.abc import Iterable
from datetime import timedelta
from decimal import Decimal
from typing import Any

_LIKELY_POINT = "likely point"
_GAPS = str.maketrans("", "", " \u00a0\u202f'\u2019")
_WITH_POINT = re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][+-]?\d+)?")
_WITH_COMMA = re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?")
_SPACED_THOUSANDS = re.compile(r"[+-]?\d{1,3}([ \u00a0\u202f'\u2019]\d{3})+([.,]\d+)?")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)")
_ISO_PERIOD = re.compile(r"PT(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?")


class Ambiguous(ValueError):
    """A cell has two readings. That is a question about the file, not a bad row to skip."""


def _bare(text: str) -> str:
    text = text.strip().removesuffix("%").rstrip()
    return text.translate(_GAPS) if _SPACED_THOUSANDS.fullmatch(text) else text


def decimal_mark(cells: Iterable[Any], separator: str | None) -> str | None:
    """The mark that a column's cells show. Where they show none, `1,234` could be either."""
    texts = [_bare(cell) for cell in cells if type(cell) is str and not cell.isdigit()]
    fits = {(bool(_WITH_POINT.fullmatch(text)), bool(_WITH_COMMA.fullmatch(text))) for text in texts}
    if (True, False) in fits:
        return "point"
    if (False, True) in fits:
        return "comma"
    # Semicolons come from the countries that write 1.234 for a thousand and more.
    return None if separator == ";" else _LIKELY_POINT


def as_number(cell: Any, mark: str | None) -> float:
    if type(cell) is str:
        return float(cell) if cell.isdecimal() else _written_number(cell, mark)
    if type(cell) not in (int, float, Decimal):
        raise ValueError("it is not a number")
    return float(cell)


def _written_number(cell: str, mark: str | None) -> float:
    text = _bare(cell)
    if mark == _LIKELY_POINT:
        mark = None if "," in text else "point"
    readings = set()
    if any(map(str.isdigit, text)):
        if mark != "comma" and _WITH_POINT.fullmatch(text):
            readings.add(float(text.replace(",", "")))
        if mark != "point" and _WITH_COMMA.fullmatch(text):
            readings.add(float(text.replace(".", "").replace(",", ".")))
    if len(readings) > 1:
        raise Ambiguous("its mark may be for decimals or thousands. Add --decimal point or --decimal comma")
    if not readings:
        other_mark = mark and re.fullmatch(r"[\d.,]+", text)
        raise ValueError(f"it is not a number with a decimal {mark}" if other_mark else "it is not a number")
    return readings.pop()


def spelled_seconds(cell: Any) -> float | None:
    """The length of a period that carries its own unit, such as `1:02:03` or `PT4M13S`."""
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if type(cell) is str and (match := _CLOCK.fullmatch(cell.strip()) or _ISO_PERIOD.fullmatch(cell.strip())):
        hours, minutes, seconds = (float(part or 0) for part in match.groups())
        return hours * 3600 + minutes * 60 + seconds
    return None
