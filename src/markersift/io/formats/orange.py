"""Orange's tables, whose header gives each column's type and role in three lines or in one."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from markersift.errors import InputError, listing
from markersift.io.header import Layout
from markersift.io.records import Record
from markersift.io.request import Request
from markersift.io.table import Table, parse_table

_TYPES = {"continuous": "c", "numeric": "c", "discrete": "d", "string": "s", "text": "s", "time": "t"}
_TYPES |= {letter: letter for letter in "cdst"}
_FLAG = re.compile(r"class|meta|ignore|skip|weight|[cmiw]|-dc|\S+=.*", re.IGNORECASE)
_PREFIX = re.compile(r"([cmi][CDST]?|[CDST][cmi]?)#(.+)")
_UNESCAPED_SPACE = re.compile(r"(?<!\\) +")


class Column(NamedTuple):
    name: str
    type: str  # c, d, s or t; empty if left to the reader
    role: str  # c, m, i, s or w; empty for a feature
    levels: tuple[str, ...] = ()


class Declarations(NamedTuple):
    columns: list[Column]
    extra_lines: int


def declarations(names: list[str], below: list[Record], path: Path) -> Declarations | None:
    """What an Orange header declares, or None for any other header."""
    if any("#" in name and _PREFIX.fullmatch(name) and name[:2] not in ("S#", "T#") for name in names):
        return Declarations([_from_prefix(name) for name in names], 0)
    if not below or not _is_header_line(below[0]):
        return None
    blank = [""] * len(names)
    rows = [(record.cells() + blank)[: len(names)] for record in below]
    # Either line may be blank, and so not among the records.
    types = (
        rows.pop(0)
        if any(cell.lower() not in ("", "c") for cell in rows[0]) and _are_types(rows[0])
        else None
    )
    if types is None and set(rows[0]) == {"c"}:
        types = rows.pop(0)
    flags = rows[0] if rows and _are_flags(rows[0]) else None
    spelt_out = types is not None and "continuous" in map(str.lower, types)
    if not ((types and flags) or spelt_out or ((types or flags) and ".tab" in path.name.lower())):
        return None
    columns = list(map(_from_lines, names, types or blank, flags or blank))
    return Declarations(columns, (types is not None) + (flags is not None))


def _is_header_line(record: Record) -> bool:
    cells = record.cells(50)
    return _are_types(cells) or _are_flags(cells)


def _are_types(cells: list[str]) -> bool:
    known = [not cell or cell.lower() in _TYPES or " " in cell for cell in cells]
    # A column pasted in later may lack its declarations; it must not turn the whole line into data.
    return all(known) or (sum(cell.lower() in _TYPES for cell in cells) > 3 and known.count(False) == 1)


def _are_flags(cells: list[str]) -> bool:
    unknown = sum(not _FLAG.fullmatch(_UNESCAPED_SPACE.split(cell)[0]) for cell in cells if cell)
    return unknown == 0 or (unknown == 1 and "class" in cells and cells.count("") > 3)


def _from_prefix(name: str) -> Column:
    match = _PREFIX.fullmatch(name)
    if not match:
        return Column(name, "", "")
    return Column(match[2], match[1].strip("cmi").lower(), match[1].strip("CDST"))


def _from_lines(name: str, type_: str, flags: str) -> Column:
    roles = [
        flag[0] for flag in _UNESCAPED_SPACE.split(flags.lower()) if flag.isalpha() and _FLAG.fullmatch(flag)
    ]
    role = roles[0] if roles else ""
    if " " not in type_:
        return Column(name, _TYPES.get(type_.lower(), ""), role)
    return Column(
        name, "d", role, tuple(level.replace("\\ ", " ") for level in _UNESCAPED_SPACE.split(type_))
    )


def read_orange(layout: Layout, declared: Declarations, request: Request, separator: str) -> Table:
    columns = declared.columns
    labels = [column.name for column in columns if column.role == "c"]
    if len(labels) > 1 and not (request.options.label or request.expected):
        raise InputError(f"The header declares the classes {listing(labels)}. Choose one with --label.")
    metas = frozenset(column.name for column in columns if column.role or column.type in ("s", "t"))
    categories = {c.name: c.levels for c in columns if c.type == "d" and c.name not in metas}
    layout = Layout([column.name for column in columns], islice(layout.body, declared.extra_lines, None))
    table = parse_table(layout, request, separator, verbatim=metas | set(categories))
    untyped = [columns[j].name for j in table.text_columns if not columns[j].type]
    return replace(
        table,
        format="orange",
        samples_in="rows",
        label=labels[0] if len(labels) == 1 else None,
        metas=metas,
        categories=categories | {name: () for name in untyped if name not in metas},
    )
