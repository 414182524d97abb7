"""Joining a sample sheet, or values given in Python, to the samples of a table."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from markersift.arrays import Ints, Names
from markersift.dataset import Dataset
from markersift.errors import InputError, listing
from markersift.io.formats.gct import read_cls
from markersift.io.names import as_names, counted, find, key, numbered, with_suffixes
from markersift.io.options import ReadOptions
from markersift.io.request import Request
from markersift.io.sheets import string_tables
from markersift.io.vocabulary import TCGA_BARCODE, role_of

_OTHER_IDS = ("id in file", "File Name", "File ID", "title")
_FILE_ENDING = re.compile(r"(\.(sorted|bam|sam|cel|txt|gz|fastq|fq|rcc))+$", re.IGNORECASE)


def load_sheets(options: ReadOptions) -> list[pd.DataFrame]:
    """The tables that may be the sample sheet: a workbook has several. A CLS file is read later."""
    source: Any = options.samples
    if isinstance(source, pd.DataFrame):
        frame = (
            source if isinstance(source.index, pd.RangeIndex) else source.reset_index(allow_duplicates=True)
        )
        cells = np.column_stack([as_names(frame.iloc[:, j]) for j in range(frame.shape[1])])
        return [pd.DataFrame(cells, columns=with_suffixes(as_names(frame.columns)), dtype=object)]
    if source is None or Path(source).suffix.lower() == ".cls":
        return []
    return list(string_tables(Path(source), True, None, options.encoding))


def sample_keys(sheets: list[pd.DataFrame]) -> frozenset[str]:
    """Keys of whatever could be a sample's id in the sheet."""
    if len(sheets) != 1:
        return frozenset()
    columns = [set(column) for _, column in sheets[0].iloc[:, :100].items()]
    return frozenset(key(cell) for cells in columns if 2 * len(cells) > len(sheets[0]) for cell in cells)


def has_ids(data: Dataset) -> bool:
    """Whether the samples' names are the user's rather than row numbers."""
    if not np.array_equal(data.samples, numbered(data.n_samples)):
        return True
    about = pd.DataFrame() if data.annotations is None else data.annotations
    return any(np.array_equal(column, data.samples) for _, column in about.items())


def join_sheet(data: Dataset, sheets: list[pd.DataFrame], request: Request) -> Dataset:
    """Add the sheet's columns to the annotations, in place of any of the same name."""
    assert data.annotations is not None
    source = request.options.samples
    title = Path(source).name if isinstance(source, str | Path) else "the sample sheet"
    if not sheets:
        added = pd.DataFrame({"class": read_cls(Path(str(source)), data.n_samples, request)}, dtype=object)
        others = ["class"]
    elif has_ids(data):
        added, id_column = _by_id(data, sheets, title, request)
        others = [name for name in added.columns if name != id_column]
    elif len(sheets[0]) == data.n_samples:
        added, others = sheets[0], list(sheets[0].columns)
        request.warn("joined", f"The table has no sample ids, so {title} was joined by position.")
    else:
        raise InputError(
            f"The table has no sample ids, and its {data.n_samples} samples cannot be paired with the "
            f"{len(sheets[0])} rows of {title}. Add a column of ids named 'sample' to the table."
        )
    added = added.set_axis(data.annotations.index)
    replaced = [name for name in data.annotations.columns if key(name) in set(map(key, others))]
    if replaced:
        request.note("joined", f"Took {listing(replaced)} from {title} rather than from the table.")
    own = data.annotations.drop(columns=replaced)
    about = pd.concat([own, added.drop(columns=own.columns, errors="ignore")], axis=1)
    label = data.origin.label if data.origin.label in about else None
    if len(others) == 1 and role_of(others[0]) not in ("subject", "batch", "covariate"):
        is_taken = find(others[0], request.design_columns) or find("class", own.columns)
        label = label if is_taken else others[0]
    return replace(data, annotations=about, origin=replace(data.origin, label=label))


def _by_id(
    data: Dataset, sheets: list[pd.DataFrame], title: str, request: Request
) -> tuple[pd.DataFrame, str]:
    assert data.annotations is not None
    options = request.options
    own = [data.samples] + [data.annotations[n].to_numpy() for n in _OTHER_IDS if n in data.annotations]
    choices = []
    for sheet in (_upright(sheet, set(data.samples)) for sheet in sheets):
        columns = [find(options.join_on, sheet.columns)] if options.join_on else list(sheet.columns[:100])
        has_label = find(options.label or "class", sheet.columns) is not None
        for column in (column for column in columns if column is not None):
            for ids in own:
                rows, wanted, keys = _match(ids, sheet[column].to_numpy())
                merit = (
                    bool((rows >= 0).any()) and has_label,
                    (rows >= 0).sum(),
                    role_of(column) == "sample",
                )
                choices.append((merit, sheet, column, rows, wanted, keys))
    if not choices:
        raise InputError(
            f"{title} has no column {options.join_on!r}. --join-on can be {listing(sheets[0].columns)}."
        )
    merit, sheet, column, rows, wanted, keys = max(choices, key=lambda choice: choice[0])
    found = rows >= 0
    if not found.any():
        raise InputError(
            f"No column of {title} holds the table's sample ids ({listing(data.samples, 3)}); it starts with "
            f"{listing(sheet.iloc[:, 0], 3)}. Make the ids agree, or check --samples-in and --join-on."
        )
    rivals = [c[2] for c in choices if c[0] == merit and c[1] is sheet and not np.array_equal(c[3], rows)]
    if rivals and rivals[0] != column:
        raise InputError(
            f"In {title}, both {column!r} and {rivals[0]!r} hold the sample ids. Choose with --join-on."
        )
    used = keys.isin(wanted[found])
    _check_agreement(sheet[used], keys[used], column, title, request)
    request.note("joined", f"Joined {counted(found.sum(), 'sample')} to {title} on {column!r}.")
    if not found.all():
        lost = data.samples[~found]
        request.warn("unmatched-samples", f"{title} lacks {counted(len(lost), 'sample')}: {listing(lost)}.")
    if not used.all():
        request.note(
            "absent-samples", f"{title} lists {counted((~used).sum(), 'sample')} absent from the table."
        )
    cells = np.where(found[:, None], sheet.to_numpy(object)[rows], "")
    return pd.DataFrame(cells, columns=sheet.columns, dtype=object), column


def _upright(sheet: pd.DataFrame, ids: set[str]) -> pd.DataFrame:
    """Mend a sheet with sample ids in its header: it has no header, or has its samples in columns."""
    n_ids = sum(name in ids for name in sheet.columns)
    if not n_ids:
        return sheet
    cells = np.vstack([sheet.columns.to_numpy(object), sheet.to_numpy(object)])
    if n_ids > 1:
        return pd.DataFrame(cells.T[1:], columns=with_suffixes(cells[:, 0]), dtype=object)
    return pd.DataFrame(cells, columns=numbered(cells.shape[1], "column "), dtype=object)


def _match(ids: Names, listed: Names) -> tuple[Ints, pd.Index, pd.Index]:
    """The sheet's row for each id, under the strictest spelling that finds most; and both sides so spelt."""
    spellings: list[Callable[[str], str]] = [str, _as_r_would, _without_path]
    if len(listed) and TCGA_BARCODE.match(listed[0]):
        # A clinical sheet names the patient or the sample, and the table the longer aliquot.
        length = len(_as_r_would(listed[0]))
        spellings.append(lambda name: _as_r_would(name)[:length])
    results = []
    for i, spell in enumerate(spellings):
        wanted, keys = (pd.Index([spell(name) for name in side], dtype=object) for side in (ids, listed))
        if 0 < i < 3 and wanted.nunique() < len(set(ids)):
            continue
        first = np.flatnonzero(~keys.duplicated() & (keys != ""))
        results.append((np.append(first, -1)[keys[first].get_indexer(wanted)], wanted, keys))
        if (results[-1][0] >= 0).all():
            break
    return max(results, key=lambda result: (result[0] >= 0).sum())


def _as_r_would(name: str) -> str:
    """R turns punctuation in a column name to dots, and puts X before a digit."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", name.casefold()))


def _without_path(name: str) -> str:
    return _as_r_would(_FILE_ENDING.sub("", re.split(r"[/\\]", name)[-1]))


def _check_agreement(
    rows: pd.DataFrame, keys: pd.Index, id_column: str, title: str, request: Request
) -> None:
    """An id may be listed twice, as long as its rows agree on what will be used."""
    if keys.is_unique:
        return
    named = [find(name, rows.columns) for name in (*request.design_columns, "class")]
    for column in [name for name in named if name is not None] or rows.columns.drop(id_column):
        spread = rows[column].groupby(keys.to_numpy()).nunique()
        if (spread > 1).any():
            twice = rows[id_column][keys == spread.idxmax()].iloc[0]
            raise InputError(
                f"{title} lists {twice!r} more than once, with different {column!r}. Keep one row."
            )


def aligned(given: Any, what: str, data: Dataset, index: pd.Index | None) -> Names:
    """Values given in Python as text, one for each sample. A Series goes by its index where that has ids."""
    if isinstance(given, pd.DataFrame) and given.shape[1] == 1:
        given = given.iloc[:, 0]
    if isinstance(given, dict):
        given = pd.Series(given)
    values = np.asarray(given, object)
    if values.ndim != 1 and values.shape[1:] != (1,):
        raise InputError(f"{what} has shape {values.shape}; give one value for each sample.")
    values = as_names(values.ravel())
    if isinstance(given, pd.Series) and not (index is not None and given.index.equals(index)):
        is_counted = given.index.equals(pd.RangeIndex(len(given)))
        sides = [] if index is None else [as_names(index)]
        sides += [data.samples] if has_ids(data) and not is_counted else []
        if sides:
            if not given.index.is_unique:
                raise InputError(f"The index of {what} has repeats, so it cannot be joined. Give an array.")
            own = pd.Index(as_names(given.index), dtype=object)
            rows = max((own.get_indexer(side) for side in sides), key=lambda rows: (rows >= 0).sum())
            if (rows >= 0).any():
                return np.where(rows >= 0, values[rows], "")
            if not is_counted:
                raise InputError(
                    f"The index of {what} ({listing(own, 3)}) has none of the sample ids "
                    f"({listing(data.samples, 3)}). Make them agree, or give an array to go by position."
                )
    if len(values) != data.n_samples:
        raise InputError(f"{what} has {len(values)} values for {data.n_samples} samples. Give one for each.")
    return values
