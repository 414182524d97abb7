"""Looking up something about each sample: an annotation, part of its name, or its TCGA barcode."""

import re

import numpy as np
import pandas as pd

from markersift.arrays import Names
from markersift.dataset import Dataset
from markersift.errors import InputError, listing
from markersift.io.names import find, key
from markersift.io.request import Request
from markersift.io.vocabulary import TCGA_BARCODE, UNKNOWN_MARKS


def field(data: Dataset, name: str) -> pd.Series | None:
    """The annotation of this name. GEO's `!Sample_` prefix and `_ch1` ending may be left on or off."""
    assert data.annotations is not None
    bare = name.removeprefix("!").removeprefix("Sample_")
    for wanted in (name, bare, f"{bare}_ch1", bare.removesuffix(":ch1")):
        if (found := find(wanted, data.annotations.columns)) is not None:
            return data.annotations[found]
    if key(name) == "sample":
        unnamed = data.annotations.get("")
        return pd.Series(data.samples if unnamed is None else unnamed.to_numpy(), name="sample", dtype=object)
    return None


def required_field(data: Dataset, name: str, option: str) -> pd.Series:
    assert data.annotations is not None
    column = field(data, name)
    if column is None:
        choices = listing(data.annotations.columns, 20)
        remedy = f"It can be {choices}." if choices else "Add it to the table or to a --samples sheet."
        raise InputError(f"{data.origin.name} has no column {name!r} for {option}. {remedy}")
    return column


def known(values: Names, request: Request) -> Names:
    """The values, with "" for any mark that means unknown."""
    marks = UNKNOWN_MARKS | {mark.casefold() for mark in request.options.missing}
    return np.array(["" if value.casefold() in marks else value for value in values], object)


def name_columns(data: Dataset) -> list[Names]:
    """The samples' ids, and their titles where GEO gives those."""
    about = data.annotations
    return [data.samples] + (
        [about["title"].to_numpy(object)] if about is not None and "title" in about else []
    )


def extract(pattern: str, data: Dataset, column: pd.Series | None, option: str) -> Names:
    """The pattern's first group, or its whole match, in a column or else in the samples' names."""
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise InputError(f"{option} {pattern!r} is not a regular expression: {error}.") from None
    sources = name_columns(data) if column is None else [column.to_numpy(object)]
    results = []
    for names in sources:
        matches = [expression.search(name) for name in names]
        results.append([next(filter(None, m.groups()), m[0]) if m else "" for m in matches])
    best = max(results, key=lambda parts: (len(set(parts) - {""}) > 1, sum(map(bool, parts))))
    if not any(best):
        raise InputError(f"{option} {pattern!r} matches none of {listing(sources[-1], 3)}. Adjust it.")
    return np.array(best, object)


def barcodes(data: Dataset) -> list[re.Match[str] | None]:
    """Each sample's TCGA barcode, from its id or an annotation; an empty list where there are none."""
    columns = [data.samples]
    if data.annotations is not None:
        columns += [column.to_numpy() for name, column in data.annotations.items() if "sample" in key(name)]
    for names in columns:
        found = [TCGA_BARCODE.search(name) for name in names]
        if any(found):
            return found
    return []
