"""Which column of a file is which field."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import UNSET

from watchnext.catalog import Video
from watchnext.errors import BadInput
from watchnext.events import SentEvent
from watchnext.files.cells import PERIODS, UNITS
from watchnext.files.numbers import spelled_seconds
from watchnext.files.options import Kind, ReadOptions
from watchnext.files.sources import NAMES, NOT_GROUPS, SOURCES, UNKNOWN_UNIT, Source, plain
from watchnext.files.tables import Chunk
from watchnext.profiles import Profile

FIELDS: Mapping[Kind, list[str]] = {
    "events": list(SentEvent.__annotations__),
    "videos": list(Video.__annotations__),
    "users": list(Profile.__annotations__),
}
NO_SOURCE = Source("", "events", "")


class Column(NamedTuple):
    position: int
    name: str
    unit: str | None = None


@dataclass
class Plan:
    source: str = ""
    fields: dict[str, Column] = field(default_factory=dict)
    groups: list[Column] = field(default_factory=list)
    reactions: dict[str, Column] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def match_fields(
    kind: Kind, names: Sequence[str], options: ReadOptions, source: Source = NO_SOURCE
) -> dict[str, Column]:
    """A column serves one field: the one that the user gave it, else its own name's, else a synonym's."""
    free = {plain(name): Column(index, name) for index, name in reversed(list(enumerate(names)))}
    for name in ("", *options.ignore):
        free.pop(plain(name), None)
    found = {}
    for target, spelling in _candidates(kind, options, source):
        name, _, unit = spelling.partition(":")
        if target not in found and (column := free.pop(name, None)):
            found[target] = column._replace(unit=options.units.get(target) or unit or None)
    return {target: found[target] for target in FIELDS[kind] if target in found}


def _candidates(kind: Kind, options: ReadOptions, source: Source) -> Iterator[tuple[str, str]]:
    synonyms = {target: names.split() for target, names in {**NAMES[kind], **source.names}.items()}
    for target, name in options.columns.items():
        usual = (each for each in synonyms.get(target, []) if each.partition(":")[0] == plain(name))
        yield target, next(usual, plain(name)).removesuffix(f":{UNKNOWN_UNIT}")
    others = [target for target in FIELDS[kind] if target not in options.columns]
    yield from ((target, plain(target)) for target in others)
    yield from ((target, name) for target in others for name in synonyms.get(target, []))


def plan_columns(kind: Kind, chunk: Chunk, options: ReadOptions) -> Plan:
    names = [plain(name) for name in chunk.names]
    matching = (each for each in SOURCES if each.kind == kind and set(each.columns.split()) <= set(names))
    source = next(matching, NO_SOURCE)
    plan = Plan(source.title, match_fields(kind, chunk.names, options, source))
    _require_columns(kind, chunk, plan, options)
    _settle_units(kind, chunk, plan)
    taken = {column.position for column in plan.fields.values()}
    ignored = set(map(plain, options.ignore))
    for index, name in enumerate(names):
        column = Column(index, chunk.names[index])
        if index in taken or name in ignored:
            continue
        if name in source.reactions:
            plan.reactions[source.reactions[name]] = column
        elif kind == "users" and name and not NOT_GROUPS.fullmatch(name) and _is_flat(chunk, index):
            plan.groups.append(column)
        elif name or any(cell is not UNSET for cell in chunk.columns[index]):
            plan.unused.append(column.name or f"column {index + 1}")
            if name == source.unitless:
                plan.notes.append(
                    f"{column.name} has no fixed unit. To use it, add --column FIELD={column.name}, where "
                    "FIELD is watch_seconds, watch_fraction or rating, and --unit if it needs one."
                )
    return plan


def _is_flat(chunk: Chunk, index: int) -> bool:
    return not any(isinstance(cell, list | dict | bytes) for cell in chunk.columns[index])


def _require_columns(kind: Kind, chunk: Chunk, plan: Plan, options: ReadOptions) -> None:
    names = [plain(name) for name in chunk.names]
    listed = ", ".join(repr(name[:40]) for name in chunk.names[:40])
    for target, name in options.columns.items():
        # A JSON row leaves out what it lacks, so the name may yet turn up.
        if target not in plan.fields and ("JSON" not in chunk.format or target.endswith("_id")):
            raise BadInput(f"it has no column {name!r} to read as {target}. Its columns are {listed}.")
    for target in options.units.keys() - plan.fields.keys():
        if "JSON" not in chunk.format:
            raise BadInput(
                f"--unit is given for {target}, but no column is read as that. "
                f"Its columns are {listed}. Add --column {target}=NAME."
            )
    needed = ["video_id" if kind == "videos" else "user_id"]
    if kind == "events" and "query" not in plan.fields:
        needed.append("video_id")
    if missing := [target for target in needed if target not in plan.fields]:
        fix = " ".join(f"--column {target}=NAME" for target in missing)
        raise BadInput(
            f"it has no column for {' or '.join(missing)}. Its columns are {listed}. "
            f"Add {fix}, or a header line if it has none."
        )
    for column in plan.fields.values():
        if names.count(plain(column.name)) > 1:
            raise BadInput(f"it has more than one column named {column.name!r}. Rename or remove one.")
    if kind != "events" and not options.columns and not {"title", "age", "groups"} & set(plan.fields):
        as_events = match_fields("events", chunk.names, options)
        if "user_id" in as_events and "video_id" in as_events:
            raise BadInput(
                f"it pairs viewers with videos, so it seems to hold events. If it does hold {kind}, "
                f"add --column {needed[0]}={plan.fields[needed[0]].name}."
            )


def _carries_its_unit(cell: object, target: str) -> bool:
    return spelled_seconds(cell) is not None if target in PERIODS else "%" in str(cell)


def _settle_units(kind: Kind, chunk: Chunk, plan: Plan) -> None:
    for target, column in list(plan.fields.items()):
        if column.unit != UNKNOWN_UNIT:
            continue
        cells = [cell for cell in chunk.columns[column.position] if cell not in (UNSET, None)]
        if all(_carries_its_unit(cell, target) for cell in cells):
            plan.fields[target] = column._replace(unit=None)
            continue
        fix = f"--unit {target}=UNIT, where UNIT is one of {', '.join(UNITS[target])}"
        if kind == "events":  # without its amount a bounce counts as a view, which no later import undoes
            raise BadInput(f"the column {column.name} has no unit. Add {fix}; or --ignore '{column.name}'.")
        plan.notes.append(f"{column.name} has no unit. To use it, add {fix}.")
        del plan.fields[target]
