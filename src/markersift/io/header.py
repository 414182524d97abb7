"""Finding the row of column names among titles and comments, and fitting the other rows to it."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from markersift.errors import InputError, listing
from markersift.io import limits
from markersift.io.cells import looks_numeric
from markersift.io.names import counted
from markersift.io.records import UNIT, Record, peek, usual
from markersift.io.request import Request
from markersift.io.vocabulary import MISSING_MARKS, role_of

_PROBED_CELLS = 300


class Layout(NamedTuple):
    names: list[str]
    body: Iterator[Record]
    line: int = 1


def split_header(records: Iterable[Record], request: Request) -> Layout:
    """The column names, and the records that belong to the table."""
    head, records = peek(record for record in records if not record.text.startswith("```"))
    if not head:
        raise InputError("The file is empty. Export or download it again.")
    limits.check_shape(1, max(record.width for record in head))
    position = _header_position(head)
    header = head[position]
    # Classes are often written above the sample names, one over each.
    banners = [record for record in head[:position] if _is_banner(record, header)]
    if skipped := [record.line for record in head[:position] if record not in banners]:
        request.note(
            "skipped-lines",
            f"Took line {header.line} as the header, and skipped {counted(len(skipped), 'line')} above it.",
        )
    names = _column_names(header, head[position + 1 :])
    return Layout(names, chain(banners, islice(records, position + 1, None)), header.line)


def _header_position(head: list[Record]) -> int:
    """The first row that is about as full as the table's rows and as varied as any row of words."""
    rows = [record.cells(_PROBED_CELLS) for record in head]
    width = usual([record.width for record in head])
    filled = [sum(map(bool, row)) for row in rows]
    is_comment = [row[0].startswith("#") and row[0] != "#" for row in rows]
    fullest = max(filled[len(rows) // 2 :])
    full = [i for i in range(len(rows)) if 2 * filled[i] >= fullest]
    candidates = [i for i in full if not is_comment[i]] or full
    variety = {i: len(set(rows[i]) - {""}) + (not rows[i][0]) for i in candidates}
    if 0 in variety and head[0].width == width - 1 > 1:
        variety[0] += 1  # R leaves out the name of the first column.
    with_numbers = [i for i in candidates if any(map(_is_value, rows[i]))]
    end = with_numbers[:3][-1] if with_numbers else len(rows)
    wordy = [variety[i] for i in candidates if i < end and i not in with_numbers]
    position = next(i for i in candidates if variety[i] >= 0.8 * max(wordy, default=0))
    above = position - 1
    if position in with_numbers and above in full and is_comment[above] and head[above].width == width:
        return above
    return 0 if rows[0][0] == "Hybridization REF" else position


def _is_value(cell: str) -> bool:
    return looks_numeric(cell) or (cell != "" and cell.casefold() in MISSING_MARKS)


def _is_banner(record: Record, header: Record) -> bool:
    cells = record.cells(_PROBED_CELLS)
    return record.width == header.width > 3 and all(cells[1:]) and not cells[0].startswith("#")


def _column_names(header: Record, below: list[Record]) -> list[str]:
    names = header.cells()
    if names[0].startswith("#") and names[0] != "#":
        names[0] = names[0].lstrip("# ")
    reach = max((record.text.rstrip(UNIT + " ").count(UNIT) + 1 for record in below), default=0)
    if below and names[-1] and usual([record.width for record in below]) == len(names) + 1:
        ends_in_separator = reach <= len(names) and (role_of(names[0]) or _is_value(below[0].cells(1)[0]))
        if not ends_in_separator:
            return ["", *names]
    while len(names) > max(reach, 1) and not names[-1]:
        names.pop()
    return names


def fitted(records: Iterable[Record], width: int, request: Request) -> Iterator[Record]:
    """The records with exactly `width` cells each, less comments and footnotes."""
    remarks = []
    for record in records:
        text, extra = record.text, record.width - width
        if width > 1 and (extra or text.endswith(UNIT)) and _is_remark(record, extra):
            remarks.append(record.line)
            continue
        if extra > 0 and not "".join(text.rsplit(UNIT, extra)[1:]).strip():
            record = Record(record.line, text.rsplit(UNIT, extra)[0])
        elif extra:
            raise InputError(
                f"Line {record.line} has {counted(record.width, 'cell')} where the table has {width}. "
                "Look there for a missing cell, an unclosed quote, a separator inside a name or number, "
                "or a file cut short."
            )
        yield record
    if remarks:
        request.note("skipped-lines", f"Skipped comments or footnotes on lines {listing(remarks)}.")


def _is_remark(record: Record, extra: int) -> bool:
    text = record.text.rstrip(UNIT)
    if UNIT in text:
        return extra != 0 and text.startswith("# ")
    return text.startswith(("#", "*", "!")) or text.count(" ") >= 2 or ": " in text


def check_named(layout: Layout, request: Request) -> None:
    """Refuse to take a first row of measurements for names. Numeric probe ids and wavelengths pass."""
    names = layout.names[:_PROBED_CELLS] + layout.names[_PROBED_CELLS:][-3:]
    numbers = [float(name) for name in names if looks_numeric(name) and "," not in name]
    if 2 * sum(map(looks_numeric, names)) < len(names) or any(map(request.describes, names)):
        return
    in_order = len(numbers) > 3 and sorted(set(numbers)) in (numbers, numbers[::-1])
    if not in_order and set(request.expected).isdisjoint(layout.names):
        raise InputError(
            f"Line {layout.line} holds numbers ({listing(names, 3)}) where column names should be. Add a "
            "header row; if these are the names, start the table with a column of names headed 'id'. For "
            "the layout of data, features and labels files, give their folder."
        )
