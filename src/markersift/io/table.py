"""A table as its file lays it out, before anything is known to be a sample or a feature."""

from array import array
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from markersift.arrays import Floats, Ints, Mask, Names
from markersift.errors import InputError
from markersift.io import limits
from markersift.io.cells import CellParser, find_decimal
from markersift.io.header import Layout, fitted
from markersift.io.names import as_names
from markersift.io.records import UNIT, Record, peek
from markersift.io.request import Request

_BLOCK_CHARACTERS = 2**18


class Written(NamedTuple):
    """Cells kept as written: all text, and the numbers that may be ids or classes."""

    row: Ints = np.empty(0, int)
    column: Ints = np.empty(0, int)
    text: Names = np.empty(0, object)
    is_text: Mask = np.empty(0, bool)

    @classmethod
    def joining(cls, parts: Iterable["Written"]) -> "Written":
        return cls(*map(np.concatenate, zip(cls(), *parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of numbers and text.

    Attributes
    ----------
    values : ndarray of shape (n_rows, n_columns)
        NaN where a cell is missing or text.
    ids : ndarray of str, optional
        Names of the rows, where they are not in a column. `ids_heading` is what they are called.
    lines : ndarray of int, optional
        The line of the file that holds each row, or each column once the table is `turned`.
    samples_in
        Where the format fixes it, the orientation of the file.
    about : DataFrame, optional
        What the format says of each sample, outside the table.
    label, metas, categories
        The class column, the columns that are not features, and the levels of categorical features, as
        the file declares them. With `metas` not None, every other column is declared a feature.
    """

    columns: Names
    values: Floats
    written: Written = field(default_factory=Written)
    format: str = "text"
    ids: Names | None = None
    ids_heading: str = ""
    lines: Ints | None = None
    samples_in: Literal["rows", "columns"] | None = None
    turned: bool = False
    about: pd.DataFrame | None = None
    label: str | None = None
    metas: frozenset[str] | None = None
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return len(self.values)

    @cached_property
    def text_counts(self) -> Ints:
        """How many cells of each column are text."""
        return np.bincount(self.written.column[self.written.is_text], minlength=len(self.columns))

    @cached_property
    def text_columns(self) -> Ints:
        """The columns with more text than numbers."""
        some = np.flatnonzero(self.text_counts)
        return np.array([j for j in some if self.text_counts[j] > (~np.isnan(self.values[:, j])).sum()], int)

    @cached_property
    def _by_column(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.written.column, kind="stable")
        return order, np.searchsorted(self.written.column[order], np.arange(len(self.columns) + 1))

    def written_in(self, column: int) -> Written:
        order, bounds = self._by_column
        return Written(*(part[order[bounds[column] : bounds[column + 1]]] for part in self.written))

    def strings(self, column: int) -> Names:
        """A column as text."""
        cells = self.written_in(column)
        strings = np.empty(self.n_rows, object)
        strings[cells.row] = cells.text
        rest = np.ones(self.n_rows, bool)
        rest[cells.row] = False
        strings[rest] = as_names(self.values[rest, column])
        return strings

    def select(self, rows: Ints | None = None, columns: Ints | None = None) -> Self:
        """Some rows and columns, in their order, sharing the values where they are adjacent."""
        rows = np.arange(self.n_rows) if rows is None else rows
        columns = np.arange(len(self.columns)) if columns is None else columns
        row = _renumbered(rows, self.n_rows)[self.written.row]
        column = _renumbered(columns, len(self.columns))[self.written.column]
        kept = (row >= 0) & (column >= 0)
        return replace(
            self,
            columns=self.columns[columns],
            values=self.values[as_slice(rows)][:, as_slice(columns)],
            written=Written(row[kept], column[kept], self.written.text[kept], self.written.is_text[kept]),
            ids=None if self.ids is None else self.ids[rows],
            lines=None if self.lines is None else self.lines[columns if self.turned else rows],
        )

    def turn(self, row_names: Names) -> Self:
        """Make the columns rows."""
        written = self.written._replace(row=self.written.column, column=self.written.row)
        return replace(
            self, columns=row_names, values=self.values.T, written=written, ids=self.columns, turned=True
        )

    def place(self, row: int, column: int, sample: str) -> str:
        """Where a user finds a cell."""
        if self.turned:
            line = "" if self.lines is None else f" (line {self.lines[column]})"
            return f"row {self.columns[column]!r}{line}, column {sample!r}"
        line = "" if self.lines is None else f" (line {self.lines[row]})"
        return f"row {sample!r}{line}, column {self.columns[column]!r}"


def as_slice(index: Ints) -> Ints | slice:
    """Increasing positions, as a slice if they have no gaps."""
    return slice(index[0], index[-1] + 1) if len(index) and index[-1] - index[0] == len(index) - 1 else index


def _renumbered(kept: Ints, count: int) -> Ints:
    position = np.full(count, -1)
    position[kept] = np.arange(len(kept))
    return position


def parse_table(
    layout: Layout, request: Request, separator: str = "", verbatim: Collection[str] = ()
) -> Table:
    """Parse the body of a table. The first column, and any named in `verbatim`, are also kept as written."""
    width = len(layout.names)
    head, records = peek(fitted(layout.body, width, request))
    if not head:
        raise InputError("The table has a header but no rows of values. Export it again.")
    as_written = np.array([name in verbatim or request.describes(name) for name in layout.names])
    probe = [list(compress(record.cells(100), ~as_written[:100])) for record in head]
    parser = CellParser(request, request.options.decimal or find_decimal(probe, separator))
    as_written[0] = True
    # Unlike a list of blocks, an array grows in place, so the values are never held twice.
    values, lines, parts, n_written = array("d"), array("q"), [], 0
    for block in _blocks(records):
        numbering, texts = zip(*block, strict=True)
        limits.check_shape(len(lines) + len(block), width)
        text = UNIT.join(texts)
        cells = pc.split_pattern(pa.array([text]), UNIT).values
        described = [request.describes(row[: row.find(UNIT)].strip()) for row in texts]
        numbers, where, words, is_text = parser.parse(
            pc.ascii_trim_whitespace(cells) if " " in text else cells,
            (np.array(described)[:, None] | as_written).ravel(),
        )
        parts.append(Written(where // width + len(lines), where % width, words, is_text))
        n_written += len(where)
        limits.check_limit(n_written, limits.MOST_TEXT_CELLS, "cells of text")
        values.frombytes(numbers.view(np.uint8).data)
        lines.extend(numbering)
    parser.report()
    matrix = np.frombuffer(values).reshape(len(lines), width)
    return Table(np.array(layout.names, object), matrix, Written.joining(parts), lines=np.array(lines))


def _blocks(records: Iterable[Record]) -> Iterator[list[Record]]:
    block, size = [], 0
    for record in records:
        block.append(record)
        size += len(record.text)
        if size >= _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block
