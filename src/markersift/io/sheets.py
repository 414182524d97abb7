"""Small tables of text: sample sheets and lists of names."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from markersift.errors import InputError
from markersift.io import limits
from markersift.io.cells import looks_numeric
from markersift.io.files import blaming, kind_of, read_lines
from markersift.io.formats import excel, geo
from markersift.io.formats.frames import read_parquet
from markersift.io.header import fitted, split_header
from markersift.io.names import key, with_suffixes
from markersift.io.records import UNIT, Record, delimited_records, peek
from markersift.io.request import Request
from markersift.io.vocabulary import role_of

_HEADINGS = ("marker", "markers", "biomarker", "panel")


def read_strings(
    path: str | Path, *, header: bool = True, sheet: str | None = None, encoding: str = "utf-8"
) -> pd.DataFrame:
    """Read a small text or Excel table with every cell as written, and "" for an empty one.

    Parameters
    ----------
    header
        If true, titles above the header are skipped and repeated column names get a suffix. If false,
        every line but the comments is a row, and the columns are numbered from 0.
    sheet
        The worksheet; by default the first that is not empty.
    """
    return next(string_tables(Path(path), header, sheet, encoding))


def string_tables(path: Path, header: bool, sheet: str | None, encoding: str) -> Iterator[pd.DataFrame]:
    """The table in a text file, the samples of a GEO series matrix, or each worksheet of a workbook."""
    with blaming(path):
        if kind_of(path) == "excel":
            sheets = [rows for rows in excel.worksheets(path, sheet).values() if any(map(any, rows))]
            frames = [_frame(excel.sheet_records(rows), header) for rows in sheets or [[]]]
        elif kind_of(path) == "parquet":
            frames = [_parquet_strings(path)]
        else:
            head, lines = peek(read_lines(path, encoding))
            if geo.is_series_matrix(head):
                frames = [geo.read_samples(geo.series_records(lines))]
            else:
                frames = [_frame(_text_records(head, lines, header), header)]
    return iter(frames)


def _parquet_strings(path: Path) -> pd.DataFrame:
    table = read_parquet(path, Request())
    limits.check_limit(table.values.size, limits.MOST_SHEET_CELLS, "cells in a sheet")
    columns = {} if table.ids is None else {"": table.ids}
    columns |= {name: table.strings(j) for j, name in enumerate(with_suffixes(table.columns))}
    return pd.DataFrame(columns, dtype=object)


def _text_records(head: list[str], lines: Iterator[str], header: bool) -> Iterator[Record]:
    records, separator = delimited_records(lines)
    if separator != " ":
        return records
    # Names such as "alpha 7" hold spaces, so these separate cells only where each line has as many.
    widths = {len(line.split()) for line in head[1:] if line.strip() and not line.startswith("#")}
    if header and len(widths) == 1:
        return records
    return (Record(record.line, record.text.replace(UNIT, " ")) for record in records)


def _frame(records: Iterable[Record], header: bool) -> pd.DataFrame:
    names = None
    if header:
        layout = split_header(records, Request())
        names = with_suffixes(np.array(layout.names, object))
        # People who type a sheet leave off its last cells when they are empty.
        padded = (Record(r.line, r.text + UNIT * (len(layout.names) - r.width)) for r in layout.body)
        records = fitted(padded, len(names), Request())
    rows, n_cells = [], 0
    for record in records:
        n_cells += record.width
        limits.check_limit(n_cells, limits.MOST_SHEET_CELLS, "cells in a sheet")
        if header or not record.text.lstrip().startswith(("#", "```")):
            rows.append(record.cells())
    if not rows:
        raise InputError("There are no rows in it. Export it again.")
    frame = pd.DataFrame(rows, columns=names, dtype=object)
    return frame.where(frame.notna(), "")


def read_names(path: str | Path, *, encoding: str = "utf-8") -> list[str]:
    """Read a list of features, in order and without repeats.

    The file has a name on each line, or all names on one line, or is a table whose `feature` column, or
    else first column, holds them.
    """
    cells = read_strings(path, header=False, encoding=encoding)
    top = list(cells.iloc[0])
    headed = [j for j, name in enumerate(top) if key(name) == "feature"]
    headed += [j for j, name in enumerate(top) if role_of(name) == "feature" or key(name) in _HEADINGS]
    if headed:
        names = list(cells.iloc[1:, headed[0]])
    elif len(cells) == 1:
        names = top
    else:
        names = list(cells.iloc[int(_has_heading(cells)) :, 0])
    if not any(names):
        raise InputError(f"{Path(path).name} lists no names. Put one feature on each line.")
    return list(dict.fromkeys(filter(None, names)))


def _has_heading(cells: pd.DataFrame) -> bool:
    """Whether some column is a word above numbers."""
    is_number = cells.iloc[:2, 1:].map(looks_numeric).to_numpy(bool)
    return role_of(cells.iloc[0, 0]) == "id" or bool((is_number[1] & ~is_number[0]).any())
