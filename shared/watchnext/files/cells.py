"""One cell as the value of its field. Only spelling is settled here: the schemas hold the rules."""

import ast
import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from statistics import median
from typing import Any

from msgspec import UNSET
from pydantic import TypeAdapter, ValidationError

from watchnext.errors import BadInput
from watchnext.events import EVENT_TYPES
from watchnext.files.numbers import as_number, decimal_mark, spelled_seconds
from watchnext.files.options import ReadOptions
from watchnext.files.sources import TYPE_WORDS, plain
from watchnext.files.times import TIME_UNITS, as_time_ms, date_order, lookalike

Convert = Callable[[Any], Any]

SKIP = "skip"
IDS = ("user_id", "video_id", "playlist_id")
TIMES = ("timestamp", "published_at", "available_until")
PERIODS = ("watch_seconds", "position_seconds", "duration_seconds")
NUMBERS = ("watch_fraction", "rating", "season", "episode", "min_age", "age")
LISTS = ("categories", "tags", "audiences", "interests", "follows")
FLAGS = ("hidden", "from_browser")

_PERIOD_UNITS = {"s": 1, "ms": 1 / 1000, "min": 60, "h": 3600}
_FRACTION_UNITS = {"fraction": 1, "percent": 1 / 100}
_LIST_UNITS = {"bars": "|", "commas": ",", "semicolons": ";"}
UNITS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(TIMES, TIME_UNITS),
    **dict.fromkeys(PERIODS, _PERIOD_UNITS),
    **dict.fromkeys(LISTS, _LIST_UNITS),
    "watch_fraction": _FRACTION_UNITS,
}
_FLAG = TypeAdapter(bool)
_NO_LABELS = {"[none]", "(no genres listed)"}


def converter(
    field: str,
    column: str,
    unit: str | None,
    cells: Sequence[Any],
    separator: str | None,
    options: ReadOptions,
) -> Convert:
    """How to read a column, given its first filled cells. A cell that it cannot read raises ValueError."""
    if field in IDS:
        return as_id
    if field in LISTS:
        return lambda cell: _as_labels(cell, _LIST_UNITS[unit or "bars"], keep_spaces=field == "follows")
    if field in FLAGS:
        return _as_flag
    if field == "groups":
        return _as_groups
    if field == "type":
        return _type_converter(options)
    if field not in TIMES + PERIODS + NUMBERS:
        return as_text
    mark = options.decimal or decimal_mark(set(map(str, cells)) if separator else cells, separator)
    if field in TIMES:
        if not unit and not options.date_format and (question := lookalike(cells, field)):
            raise BadInput(f"the column {column} {question}.")
        date_format = options.date_format or date_order(cells)
        return lambda cell: _or_unset(as_time_ms(cell, field, unit, date_format, mark))
    if field == "watch_fraction" and separator and not unit:
        _refuse_percentages(column, cells, mark)
    return lambda cell: _as_amount(cell, field, unit, mark)


def _or_unset(value: Any) -> Any:
    return UNSET if value is None else value


def as_id(cell: Any) -> Any:
    # pandas turns a column of whole numbers into floats once one is missing.
    if type(cell) is float and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    if type(cell) is Decimal:
        return str(cell)
    if type(cell) is not str and type(cell) is not int:
        raise ValueError("an id is a string or a whole number")
    return cell


def as_text(cell: Any) -> str:
    if isinstance(cell, list | dict | bytes):
        raise ValueError("it is not text")
    return str(cell)


def _as_flag(cell: Any) -> bool:
    if type(cell) is bool:
        return cell
    try:
        return _FLAG.validate_python(str(cell).strip().removesuffix(".0"))
    except ValidationError:
        raise ValueError("write true or false, yes or no, 1 or 0") from None


def _as_amount(cell: Any, field: str, unit: str | None, mark: str | None) -> float:
    if field in PERIODS and (seconds := spelled_seconds(cell)) is not None:
        return seconds
    if type(cell) is str and "%" in cell:
        if field != "watch_fraction":
            raise ValueError("only watch_fraction can be a percentage")
        unit = "percent"
    number = as_number(cell, mark)
    scale = UNITS[field][unit] if unit else 1
    # Dividing keeps 10% at exactly 0.1, which is where a view begins.
    amount = number * scale if scale >= 1 else number / round(1 / scale)
    if not math.isfinite(amount):  # it would be sent as null
        raise ValueError("it is not a finite number")
    return int(amount) if amount.is_integer() and abs(amount) < 2**53 else amount


def _refuse_percentages(column: str, cells: Sequence[Any], mark: str | None) -> None:
    fractions = []
    for cell in cells:
        with suppress(ValueError):
            fractions.append(_as_amount(cell, "watch_fraction", None, mark))
    if any(fractions) and (typical := median(filter(None, fractions))) > 5:
        raise BadInput(
            f"the column {column} holds numbers such as {typical:g}, where 1 means the whole video. "
            "Add --unit watch_fraction=percent, or --unit watch_fraction=fraction if they are right."
        )


def _type_converter(options: ReadOptions) -> Convert:
    types = {word: name for name, words in TYPE_WORDS.items() for word in (name, *words.split())}
    types |= {plain(word): name for word, name in options.types.items()}

    def as_type(cell: Any) -> str:
        if name := types.get(str(cell)) or types.get(plain(str(cell))):
            return name
        raise ValueError(f"add --type '{cell}=TYPE', where TYPE is {', '.join(EVENT_TYPES)} or {SKIP}")

    return as_type


def _literal(text: str) -> Any:
    """A list or object that a program printed into a cell, as JSON or as Python. Other text stays text."""
    if text.lstrip().startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(value := parse(text.strip()), list | dict):
                    return value
    return text


def _as_labels(cell: Any, separator: str, keep_spaces: bool) -> Any:
    if type(cell) is str:
        if cell.strip() in _NO_LABELS:
            return UNSET
        if type(cell := _literal(cell)) is str:
            return [part if keep_spaces else part.strip() for part in cell.split(separator) if part.strip()]
    if isinstance(cell, dict):
        return _words_in(cell)
    labels = cell if isinstance(cell, list) else [cell]
    return [
        as_text(label.get("name", label) if isinstance(label, dict) else label)
        for label in labels
        if label is not None
    ]


def _words_in(value: Any) -> list[str]:
    """Gorse's labels are any JSON, in which numbers are embeddings."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return [word for part in parts for word in _words_in(part)]
    return [value] if isinstance(value, str) else []


def _as_groups(cell: Any) -> dict[str, str]:
    if type(cell) is str and type(cell := _literal(cell)) is str:
        cell = [part for part in cell.split("|") if part.strip()]
    if isinstance(cell, list) and all(type(part) is str and ":" in part for part in cell):
        cell = {name.strip(): value.strip() for name, value in (part.split(":", 1) for part in cell)}
    if not isinstance(cell, dict):
        raise ValueError("write groups as country:fr|device:tv")
    return {str(name): as_text(value) for name, value in cell.items() if value is not None}
