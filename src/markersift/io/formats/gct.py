"""GCT 1.2 and 1.3 tables, and the CLS files that give their classes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from markersift.errors import InputError
from markersift.io import limits
from markersift.io.files import blaming, read_lines, stem
from markersift.io.header import Layout, fitted
from markersift.io.names import with_suffixes
from markersift.io.records import Record
from markersift.io.request import Request
from markersift.io.table import Table, parse_table


def is_gct(head: list[str]) -> bool:
    return bool(head and re.fullmatch(r'"?#1\.[23]"?[\s,;"]*', head[0]))


def read_gct(records: Iterator[Record], path: Path, request: Request) -> Table:
    top = list(islice(records, 3))
    sizes = " ".join(top[1].cells()).split() if len(top) == 3 else []
    if len(sizes) not in (2, 4) or not all(map(str.isdecimal, sizes)) or not int(sizes[1]):
        raise InputError("Line 2 of a GCT file must give the numbers of rows and columns. Write it again.")
    n_features, n_samples, n_feature_fields, n_sample_fields = [*map(int, sizes), 1, 0][:4]
    limits.check_shape(n_features, n_samples)
    first = 1 + n_feature_fields
    names = top[2].cells()
    while not names[-1]:
        names.pop()
    fields = [record.cells() for record in fitted(islice(records, n_sample_fields), len(names), request)]
    table = parse_table(Layout(names, records), request)
    if (table.n_rows, len(names) - first) != (n_features, n_samples):
        raise InputError(
            f"Line 2 promises {n_features} rows of {n_samples} samples, but there are {table.n_rows} of "
            f"{len(names) - first}. If the file is whole, correct that line."
        )
    about = pd.DataFrame(
        np.array([row[first:] for row in fields], object).reshape(-1, n_samples).T, dtype=object
    )
    about.columns = with_suffixes(np.array([row[0] for row in fields], object))
    label = None
    beside = [other for other in path.parent.iterdir() if other.name.lower() == f"{stem(path)}.cls".lower()]
    if beside and not request.options.samples:
        label = "class"
        about[label] = read_cls(beside[0], n_samples, request)
    table = replace(table, format="gct", samples_in="columns", about=about, label=label, metas=frozenset())
    table = replace(table, ids=table.strings(0))
    return table.select(columns=np.arange(first, len(names)))


def read_cls(path: Path, n_samples: int, request: Request) -> list[str]:
    """The class of each sample. The format has no ids, so it goes by position."""
    with blaming(path):
        lines = [line.strip() for line in read_lines(path, request.options.encoding) if line.strip()]
        if len(lines) < 3 or not lines[1].startswith("#") or lines[0].startswith("#"):
            raise InputError(
                "A CLS file of classes has three lines: the counts, '#' and the class names, and a label "
                "for each sample. Continuous phenotypes cannot be used."
            )
        names, labels = lines[1][1:].split(), " ".join(lines[2:]).split()
        used = list(dict.fromkeys(labels))
        if len(labels) != n_samples or len(used) > len(names):
            raise InputError(
                f"It has {len(labels)} labels of {len(used)} classes, for {n_samples} samples and "
                f"{len(names)} class names. Give the CLS file that belongs to this table with --samples."
            )
    request.note("joined", f"Took the classes from {path.name}, in the order of the samples.")
    if set(used) <= set(names):
        return labels
    codes = [str(i) for i in range(len(names))]
    if not set(used) <= set(codes):
        codes = used
    elif used != codes[: len(used)]:
        request.warn(
            "class-order",
            f"In {path.name}, label 0 was read as {names[0]!r}, as in GenePattern. GSEA would give that "
            f"name to the first label used, {used[0]}. Check the class sizes.",
        )
    return [names[codes.index(label)] for label in labels]
