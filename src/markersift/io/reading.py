"""From any source to a `Dataset`: load, stack, join the sheet, then set classes, groups and batches."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from markersift.arrays import Ints
from markersift.dataset import UNLABELLED, Dataset
from markersift.errors import InputError, listing
from markersift.io import joining, leaks, sources, stacking, subjects
from markersift.io.categories import column_of
from markersift.io.classes import only_classes, with_classes
from markersift.io.files import stem
from markersift.io.names import as_names, as_text, find, key, with_suffixes
from markersift.io.options import ReadOptions
from markersift.io.request import Request

Renaming: TypeAlias = Callable[[Dataset, Dataset, Request], Dataset]


def read(
    source: Any,
    options: ReadOptions | None = None,
    *,
    y: Any = None,
    need_classes: bool = False,
    expected: Sequence[str] = (),
    rename: Renaming | None = None,
) -> Dataset:
    """Read samples and their measurements.

    Parameters
    ----------
    source
        A file, a folder, a DataFrame, an array, an AnnData or a Dataset; or a list of them, to be stacked.
    options
        In Python, `group` and `batch` may also be arrays, and `samples` a DataFrame.
    y
        The class of each sample. A Series is joined by its index.
    need_classes
        Whether a table without classes is an error.
    expected
        The features that a signature needs. They settle the orientation, and are never set aside.
    rename
        Takes a later table and the first, and gives the later one under the first's names, before stacking.

    Returns
    -------
    Dataset
        Samples without a class stay, as `UNLABELLED`. `origin.findings` tells of everything that was set
        aside, renamed, joined or inferred.
    """
    options, given = _plain_options(options or ReadOptions(), y)
    sheets = joining.load_sheets(options)
    request = Request(options, tuple(expected), joining.sample_keys(sheets))
    parts = list(source) if _is_several(source) else [source]
    is_finished = len(parts) == 1 and isinstance(parts[0], Dataset)
    if is_finished and options == ReadOptions() and not given and (parts[0].classes or not need_classes):
        return parts[0]
    data = _reopened(parts[0], request) if is_finished else _load_all(parts, request, rename)
    if options.samples is not None:
        data = joining.join_sheet(data, sheets, request)
    _check_names_met(data, request)
    index = sources.row_index(parts[0], data) if len(parts) == 1 else None
    values = {name: joining.aligned(value, name, data, index) for name, value in given.items()}
    data = sources.named_by_index(data, index)

    relabel = not (is_finished and data.classes) or "y" in values or options.label or options.label_pattern
    if relabel:
        data = replace(data, classes=(), y=np.full(data.n_samples, UNLABELLED))
        data = with_classes(data, values.get("y"), request, need_classes)
    if not is_finished or "group" in values or options.group or options.group_pattern:
        data = subjects.with_groups(data, values.get("group"), request)
    data = subjects.with_batches(data, values.get("batch"), request)
    if options.classes:
        data = only_classes(data, request)
    if relabel and not expected:
        data = _without_class_copies(data, request)
    return data.noting(*dict.fromkeys(request.findings))


def _plain_options(options: ReadOptions, y: Any) -> tuple[ReadOptions, dict[str, Any]]:
    """Take the arrays out of the options, and forgive what Python callers write for text and tuples."""
    given = {} if y is None else {"y": y}
    changes: dict[str, Any] = {}
    for name, title in (("label", "y"), ("group", "group"), ("batch", "batch"), ("sheet", "sheet")):
        value = getattr(options, name)
        if isinstance(value, int):
            changes[name] = str(value)
        elif value is not None and not isinstance(value, str):
            given[title], changes[name] = value, None
    for name in ("classes", "ignore", "keep", "missing"):
        value = getattr(options, name)
        changes[name] = (
            (value,) if isinstance(value, str) else tuple(map(as_text, () if value is None else value))
        )
    if options.samples_in not in (None, "rows", "columns"):
        raise InputError(f"--samples-in must be rows or columns, not {options.samples_in!r}.")
    if options.decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be a point or a comma, not {options.decimal!r}.")
    return replace(options, **changes), given


def _is_several(source: Any) -> bool:
    """Whether a list holds tables, as opposed to rows of numbers."""
    if not isinstance(source, list | tuple):
        return False
    if not source:
        raise InputError("No table was given. Name at least one file.")
    return all(
        sources.is_path(part) or isinstance(part, Dataset) or len(getattr(part, "shape", ())) == 2
        for part in source
    )


def _load_all(parts: list[Any], request: Request, rename: Renaming | None) -> Dataset:
    if len(parts) == 1:
        return sources.load(parts[0], request)
    paths = [Path(part) for part in parts if sources.is_path(part)]
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise InputError("The same file is given twice. Name each table once.")
    titles = [stem(Path(part)) if sources.is_path(part) else f"table {i}" for i, part in enumerate(parts, 1)]
    if len(set(titles)) < len(titles) == len(paths):
        titles = [f"{path.resolve().parent.name}/{stem(path)}" for path in paths]
    titles = list(with_suffixes(as_names(titles)))
    loaded = []
    for part, title in zip(parts, titles, strict=True):
        own = replace(request, findings=[])
        loaded.append(
            stacking.unpacked(_reopened(part, own), title)
            if isinstance(part, Dataset)
            else sources.load(part, own)
        )
        request.findings += [
            replace(finding, message=f"{title}: {finding.message}") for finding in own.findings
        ]
    loaded[1:] = [rename(part, loaded[0], request) if rename else part for part in loaded[1:]]
    return stacking.stack(loaded, titles, request)


def _reopened(data: Dataset, request: Request) -> Dataset:
    """A `Dataset` in which the features that the options name have become annotations."""
    data = replace(data, annotations=stacking.annotations_of(data))
    options = request.options
    request.met.update(map(key, options.keep))
    found = [find(name, data.features) for name in (*request.design_columns, *options.ignore)]
    names = [name for name in found if name is not None and name not in request.expected]
    request.met.update(map(key, names))
    return _set_aside(data, data.positions(names)) if names else data


def _check_names_met(data: Dataset, request: Request) -> None:
    """A misspelt --ignore would leave the column among the features."""
    request.met.update(map(key, stacking.annotations_of(data).columns))
    for option, names in (("--ignore", request.options.ignore), ("--keep", request.options.keep)):
        unknown = [name for name in names if key(name) not in request.met]
        if unknown and not request.expected:
            raise InputError(f"The table has no column {listing(unknown)} for {option}. Check the spelling.")


def _without_class_copies(data: Dataset, request: Request) -> Dataset:
    kept = set(map(key, request.options.keep))
    copies = [j for j in leaks.class_copies(data) if key(column_of(data.features[j])) not in kept]
    if not copies or len(copies) == data.n_features or leaks.is_discrete(data.X):
        return data
    request.warn(
        "class-copy",
        f"Set aside {listing(data.features[copies])}: the values are only a code for the class. "
        "If one is a real measurement, name it in --keep.",
    )
    return _set_aside(data, np.array(copies))


def _set_aside(data: Dataset, columns: Ints) -> Dataset:
    about = stacking.annotations_of(data)
    moved = pd.DataFrame(
        {data.features[j]: as_names(data.X[:, j]) for j in columns}, about.index, dtype=object
    )
    about = pd.concat([about.drop(columns=moved.columns, errors="ignore"), moved], axis=1)
    return replace(data.columns(np.delete(np.arange(data.n_features), columns)), annotations=about)
