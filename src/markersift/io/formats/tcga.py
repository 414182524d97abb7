"""TCGA downloads: GDC miRNA quantification files and Broad Firehose tables."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from markersift.errors import InputError, listing
from markersift.io.names import find, key
from markersift.io.request import Request
from markersift.io.table import Table

# Best first: values that can be compared between samples as they are.
_MEASURES = ("reads_per_million_miRNA_mapped", "normalized_count", "scaled_estimate", "RPKM", "Beta_value")


def is_quantification(table: Table) -> bool:
    return len(table.columns) < 10 and {"mirnaid", "readcount"} <= set(map(key, table.columns))


def one_sample(table: Table, path: Path, request: Request) -> Table:
    """A GDC file, whose columns are measures of a single sample."""
    if find("isoform_coords", table.columns):
        raise InputError(
            "This is a GDC isoform file, with a row for each read position of one sample. Download the data "
            "type 'miRNA Expression Quantification' (*.mirnas.quantification.txt) with its sample sheet, "
            "and give their folder."
        )
    names = list(table.columns)
    features = table.strings(list(map(key, names)).index("mirnaid"))
    measure = _choose([name for name in names if "read" in name.lower()], request)
    table = table.select(columns=np.array([names.index(measure)]))
    sample = np.array([path.name.partition(".")[0]], object)
    return replace(table, columns=sample, ids=features, format="gdc", samples_in="columns", metas=frozenset())


def is_firehose(table: Table) -> bool:
    """Whether a second header row names the measure in each column."""
    has_measures = table.n_rows > 1 and bool(np.isnan(table.values[0]).all())
    return has_measures and key(table.columns[0]) == "hybridizationref"


def one_measure(table: Table, request: Request) -> Table:
    """Keep one of the columns that a Firehose table has for each sample."""
    measures = np.full(len(table.columns), "", object)
    in_first_row = table.written.row == 0
    measures[table.written.column[in_first_row]] = table.written.text[in_first_row]
    numeric = np.setdiff1d(np.arange(1, len(measures)), table.text_columns)
    measure = _choose(list(dict.fromkeys(measures[numeric])), request)
    table = replace(table, ids=table.strings(0), format="firehose", samples_in="columns", metas=frozenset())
    return table.select(np.arange(1, table.n_rows), np.flatnonzero(measures == measure))


def _choose(measures: list[str], request: Request) -> str:
    asked = request.options.measure
    found = [name for wanted in ([asked] if asked else _MEASURES) if (name := find(wanted, measures))]
    if not found and (asked or len(measures) != 1):
        raise InputError(f"Choose the values to read: --measure can be {listing(measures)}.")
    measure = (found or measures)[0]
    if others := [name for name in measures if name != measure]:
        request.note("measure", f"Took the values in {measure!r}; --measure can choose {listing(others)}.")
    return measure
