"""GEO series matrix files: lines about the samples, then the table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd

from markersift.errors import InputError
from markersift.io.header import Layout
from markersift.io.names import with_suffixes
from markersift.io.records import Record, peek, split_records
from markersift.io.request import Request
from markersift.io.table import Table, parse_table

# Older series have all of a sample's characteristics in one cell.
_NEXT_TRAIT = re.compile(r"[;,] *(?=[A-Za-z][\w ()/#.-]*: )")


def is_series_matrix(head: list[str]) -> bool:
    return any(line.lstrip('"').startswith(("!Series_", "!Sample_")) for line in head)


def series_records(lines: Iterator[str]) -> Iterator[Record]:
    head, lines = peek(lines)
    # GEO writes tabs; a spreadsheet may have saved the file with something else after each key.
    first = next(line for line in head if is_series_matrix([line]))
    return split_records(lines, next((mark for mark in first if mark in "\t,;"), "\t"))


def read_samples(records: Iterator[Record]) -> pd.DataFrame:
    """A column for each `!Sample_` line and each characteristic. Stops where the table begins."""
    fields: list[tuple[str, list[str]]] = []
    for record in records:
        name, *cells = record.cells()
        if name.lower() == "!series_matrix_table_begin":
            break
        if name.startswith("!Sample_"):
            fields.append((name.removeprefix("!Sample_"), cells))
    n_samples = next((sum(map(bool, cells)) for name, cells in fields if name == "geo_accession"), 0)
    if not n_samples:
        raise InputError("There is no !Sample_geo_accession line. Download the series matrix file from GEO.")
    traits: dict[str, list[str]] = {}
    spelling: dict[str, str] = {}
    others = []
    for name, cells in fields:
        cells = (cells + [""] * n_samples)[:n_samples]
        if not name.startswith("characteristics"):
            others.append((name, cells))
            continue
        if any(cell and ":" not in cell for cell in cells):
            others.append((name, ["" if ":" in cell else cell for cell in cells]))
        # A sample that lacks one characteristic has its later ones a line early, so go by each cell's key.
        channel = "" if name.endswith("ch1") else name.removeprefix("characteristics")
        for i, cell in enumerate(cells):
            for trait, value in _traits_in(cell):
                heading = spelling.setdefault(trait.casefold() + channel, trait + channel)
                column = traits.setdefault(heading, [""] * n_samples)
                column[i] = "; ".join(filter(None, (column[i], value)))
    names, columns = zip(*traits.items(), *others, strict=True)
    return pd.DataFrame(
        np.array(columns, object).T, columns=with_suffixes(np.array(names, object)), dtype=object
    )


def _traits_in(cell: str) -> Iterator[tuple[str, str]]:
    while ":" in cell:
        trait, _, rest = cell.partition(":")
        value, cell = [*_NEXT_TRAIT.split(rest, maxsplit=1), ""][:2]
        yield trait.strip(), value.strip()


def read_series_matrix(lines: Iterator[str], request: Request) -> Table:
    records = series_records(lines)
    about = read_samples(records)
    ended = []

    def within_table(record: Record) -> bool:
        if record.text.startswith("!series_matrix_table_end"):
            ended.append(record.line)
        return not ended

    head, body = peek(takewhile(within_table, records), 2)
    if len(head) < 2:
        raise InputError(
            f"This series matrix describes {len(about)} samples but its table is empty, as is usual for "
            "sequencing. Download the table of values from the series' supplementary files on GEO, give "
            "that as the table, and give this file as --samples."
        )
    names = next(body).cells()[: len(about) + 1]
    table = parse_table(Layout(names, body), request)
    if not ended:
        raise InputError("The file stops before !series_matrix_table_end. Download it again.")
    rows = pd.Index(about["geo_accession"]).get_indexer_for(names[1:])
    if len(rows) != len(names) - 1 or (rows < 0).any():
        raise InputError("The table's columns are not those of !Sample_geo_accession. Download it again.")
    return replace(table, format="geo", samples_in="columns", about=about.iloc[rows], metas=frozenset())
