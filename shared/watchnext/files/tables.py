"""Any supported file as chunks of named columns. No cell is interpreted here."""

import csv
import gzip
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import TextIOWrapper
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET

from watchnext.errors import BadInput
from watchnext.files.options import Kind
from watchnext.files.sources import LAYOUTS, Layout

CHUNK_ROWS = 20_000
HEADER_WITHIN_LINES = 30
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
LONGEST_CELL = 1 << 20
OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "a spreadsheet. Save it as CSV",
}


class Problem(NamedTuple):
    line: int
    field: str | None
    cause: str

    def described(self, counted_in: str) -> str:
        place = ", ".join(filter(None, [f"{counted_in} {self.line}", self.field]))
        return f"{place}: {self.cause}"


@dataclass
class Chunk:
    """A cell that the file leaves empty is UNSET. Only JSON can say None, which clears a field."""

    format: str
    names: Sequence[str]
    columns: Sequence[Sequence[Any]]
    lines: Sequence[int]
    problems: list[Problem] = field(default_factory=list)
    separator: str | None = None
    counted_in: str = "line"


# A row's first line, and its cells or what is wrong with it.
_Record = tuple[int, list[str] | str]


def read_chunks(
    path: Path, kind: Kind, encoding: str | None, known_names: Callable[[Sequence[str]], int]
) -> Iterator[Chunk]:
    """The format is told from the content. `known_names` scores a line as the header."""
    if path.exists() and not path.is_file():
        raise BadInput("it is a folder or a pipe. Name the files to read.")
    with _open_bytes(path) as file:
        start = file.read(4096)
        if start.startswith(b"PAR1"):
            yield from _parquet(path)
            return
        if other := OTHER_FORMATS.get(start[:4]):
            raise BadInput(f"it is {other}.")
        layout = _layout_of(start, kind)
        file.seek(0)
        with TextIOWrapper(file, encoding or (layout and layout.encoding) or "utf-8", newline="") as text:
            head = list(islice(text, HEADER_WITHIN_LINES))
            if not "".join(head).strip("\ufeff \t\r\n"):
                if {".ndjson", ".jsonl"} & set(path.suffixes):  # with no header, this is how it has no rows
                    return
                raise BadInput("it is empty.")
            head[0] = head[0].removeprefix("\ufeff")
            lines = chain(head, text)
            opening = "".join(head).lstrip()
            if layout:
                yield from _headerless(lines, layout)
            elif re.match(r"\[\s*[{\]]|\{\s*[\r\n]", opening):
                yield from _json_document("".join(lines))
            elif opening.startswith("{") or re.search(r'\n\{"[^"]', opening):
                numbered = ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())
                yield from _json_rows(numbered, "NDJSON", "line")
            else:
                yield from _delimited(lines, *_find_header(head, known_names))


def _open_bytes(path: Path) -> Any:
    with path.open("rb") as file:
        compressed = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if compressed else path.open("rb")


def _layout_of(start: bytes, kind: Kind) -> Layout | None:
    # Shapes are ASCII, and a layout decides the encoding, so they are matched before any decoding.
    first_line = re.split(rb"[\r\n]", start.removeprefix(b"\xef\xbb\xbf").strip())[0]
    layout = next((each for each in LAYOUTS if re.fullmatch(each.shape.encode(), first_line)), None)
    if layout and layout.kind != kind:
        raise BadInput(f"it has the shape of {layout.title}, which holds {layout.kind}, not {kind}.")
    return layout


def _parquet(path: Path) -> Iterator[Chunk]:
    import polars as pl  # slow to import, and only this format needs it

    try:
        scan = pl.scan_parquet(path.resolve(), glob=False)
        step = CHUNK_ROWS * 10  # each read decodes whole row groups, so reads are few
        for start in range(0, scan.select(pl.len()).collect().item(), step):
            for number, frame in enumerate(scan.slice(start, step).collect().iter_slices(CHUNK_ROWS)):
                first = start + number * CHUNK_ROWS + 1
                columns = [_without(None, _without("", column.to_list())) for column in frame]
                rows = range(first, first + len(frame))
                yield Chunk("Parquet", frame.columns, columns, rows, counted_in="row")
    except pl.exceptions.PolarsError as error:
        raise BadInput(f"it cannot be read as Parquet: {str(error).splitlines()[0]}") from None


def _without(empty: object, cells: Sequence[Any]) -> Sequence[Any]:
    return [UNSET if cell == empty else cell for cell in cells] if empty in cells else cells


def _json_document(text: str) -> Iterator[Chunk]:
    array = text if text.lstrip().startswith("[") else f"[{text}]"
    try:
        rows = msgspec.json.decode(array, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{error}. Write one array of objects, or one object a line.") from None
    return _json_rows(enumerate(rows, 1), "JSON", "row")


def _json_rows(texts: Iterator[tuple[int, Any]], format: str, counted_in: str) -> Iterator[Chunk]:
    decode = msgspec.json.Decoder(dict).decode
    names: dict[str, None] = {}
    while part := list(islice(texts, CHUNK_ROWS)):
        rows, lines, problems = [], [], []
        for line, text in part:
            try:
                rows.append(decode(text))
                lines.append(line)
            except (msgspec.DecodeError, RecursionError) as error:
                problems.append(Problem(line, None, str(error)))
        names.update(dict.fromkeys(chain.from_iterable(rows)))
        columns = [[row.get(name, UNSET) for row in rows] for name in names]
        yield Chunk(format, list(names), columns, lines, problems, counted_in=counted_in)


def _headerless(lines: Iterable[str], layout: Layout) -> Iterator[Chunk]:
    names, genres = layout.columns.split(), layout.genre_flags.split()
    records = ((number, line.rstrip("\r\n").split(layout.separator)) for number, line in enumerate(lines, 1))
    for chunk in _chunks(records, layout.title, names + genres, layout.separator):
        if genres:
            flags = zip(*chunk.columns[len(names) :], strict=True)
            joined = ["|".join(compress(genres, (flag == "1" for flag in row))) for row in flags]
            chunk.names = [*names, "genres"]
            chunk.columns = [*chunk.columns[: len(names)], _without("", joined)]
        yield chunk


def _find_header(head: list[str], known_names: Callable[[Sequence[str]], int]) -> tuple[int, str]:
    """The index and separator of the line that names most fields: titles and notes may stand above it."""
    scores = {}
    for index, line in enumerate(head):
        for separator in SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                scores[index, separator] = known_names(cells), len(cells)
    most = max((known for known, _ in scores.values()), default=0)
    best = [place for place, (known, _) in scores.items() if known == most]
    if most and any(scores[place][1] > 1 for place in best):
        return next(place for place in best if scores[place][1] > 1)
    return max(best, key=lambda place: scores[place][1], default=(0, ","))


def _delimited(lines: Iterator[str], header_index: int, separator: str) -> Iterator[Chunk]:
    header = next(islice(lines, header_index, None))
    # Spaces belong to an id, unless the header shows that this file pads its separators.
    padded = header.count(f"{separator} ") == header.count(separator) > 0
    csv.field_size_limit(LONGEST_CELL)
    reader = csv.reader(chain([header], lines), delimiter=separator, skipinitialspace=padded, strict=True)
    records = _csv_records(reader, header_index)
    line, names = next(records)
    if isinstance(names, str):
        raise BadInput(f"line {line}: {names}")
    return _chunks(records, f"CSV with {SEPARATORS[separator]}", names, separator)


def _csv_records(reader: Any, lines_above: int) -> Iterator[_Record]:
    line = lines_above + 1
    while True:
        try:
            for cells in reader:
                yield line, cells
                line = lines_above + reader.line_num + 1
            return
        except csv.Error as error:
            cause = f'a quoted cell does not end properly ({error}). Write a " inside quotes as ""'
            if lines_above + reader.line_num > line:  # it took in later rows, so skipping it would lose them
                raise BadInput(f"line {line}: {cause}.") from None
            yield line, cause
            line += 1


def _chunks(records: Iterator[_Record], format: str, names: list[str], separator: str) -> Iterator[Chunk]:
    width = len(names)
    named = max((index + 1 for index, name in enumerate(names) if name.strip()), default=0)
    more = True
    while more:
        more = False
        # One flat list, since many small ones would keep the garbage collector busy.
        flat: list[str] = []
        lines, problems = [], []
        for line, cells in records:
            if isinstance(cells, str):
                problems.append(Problem(line, None, cells))
            elif not "".join(cells).strip() or cells == names:  # files that were joined repeat the header
                continue
            elif len(cells) == width:
                flat += cells
                lines.append(line)
            elif len(cells) >= named and not "".join(cells[width:]).strip():
                flat += (cells + [""] * width)[:width]
                lines.append(line)
            else:
                problems.append(Problem(line, None, f"expected {named} cells and found {len(cells)}"))
            if more := len(lines) + len(problems) == CHUNK_ROWS:
                break
        columns = [_without("", flat[index::width]) for index in range(width)]
        yield Chunk(format, [name.strip() for name in names], columns, lines, problems, separator)
