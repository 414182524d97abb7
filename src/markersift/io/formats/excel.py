"""Excel workbooks, old and new."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from markersift.errors import InputError, listing
from markersift.io import limits
from markersift.io.names import as_text, find
from markersift.io.records import UNIT, Record
from markersift.io.request import Request

Rows: TypeAlias = list[list[Any]]
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def worksheets(path: Path, wanted: str | None = None) -> dict[str, Rows]:
    """The rows of the wanted worksheet, or of each one."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = book.sheet_names if wanted is None else [_sheet_named(wanted, book.sheet_names)]
            return {name: _rows(book, name) for name in names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"This is not a readable Excel workbook ({error}). If it is a zip archive, unpack it; "
            "otherwise save it again, without a password."
        ) from None


def _rows(book: Any, name: str) -> Rows:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    # The empty rows above the table are put back so that messages count rows as Excel does.
    return [[]] * (sheet.start[0] if sheet.start else 0) + sheet.to_python()


def _check_size(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        limits.check_limit(sum(m.file_size for m in members), limits.MOST_WORKBOOK_BYTES, "unpacked bytes")
        for member in (m for m in members if m.filename.startswith("xl/worksheets/")):
            with archive.open(member) as sheet:
                corner = _LAST_CELL.search(sheet.read(4096))
            if corner:
                width = sum((letter - 64) * 26**i for i, letter in enumerate(corner[1][::-1]))
                limits.check_limit(width * int(corner[2]), limits.MOST_WORKBOOK_CELLS, "cells in a worksheet")


def _sheet_named(wanted: str, names: list[str]) -> str:
    if name := find(wanted, names):
        return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"There is no worksheet {wanted!r}. Give --sheet one of {listing(names)}.")


def sheet_records(rows: Rows, decimal: str | None = None) -> Iterator[Record]:
    """Rows as text. Real numbers take the decimal mark of those that are stored as text."""
    for line, row in enumerate(rows, 1):
        cells = (as_text(v).replace(".", decimal or ".") if type(v) is float else as_text(v) for v in row)
        record = Record(line, UNIT.join(cells))
        if not record.is_blank:
            yield record


def data_records(path: Path, request: Request) -> Iterator[Record]:
    """The records of the worksheet that was asked for, or of the one that clearly holds the data."""
    sheets = worksheets(path, request.options.sheet)
    sizes = {name: sum(map(_count_numbers, rows)) for name, rows in sheets.items()}
    largest = max(sizes, key=sizes.__getitem__)
    rivals = [name for name in sizes if 2 * sizes[name] > sizes[largest]]
    if len(rivals) > 1:
        raise InputError(f"The worksheets {listing(rivals)} could each be the data. Choose one with --sheet.")
    if others := [name for name in sheets if name != largest]:
        request.note(
            "sheet",
            f"Read worksheet {largest!r}, which has most numbers; --sheet can choose {listing(others)}.",
        )
    return sheet_records(sheets[largest], request.options.decimal)


def _count_numbers(row: list[Any]) -> int:
    return sum(type(cell) in (int, float) or (type(cell) is str and cell[:1].isdigit()) for cell in row)
