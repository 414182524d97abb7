"""The class of each sample, from a column, a pattern over names or TCGA barcodes."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from markersift.arrays import Names
from markersift.dataset import UNLABELLED, Dataset
from markersift.errors import InputError, listing
from markersift.io.cells import looks_numeric
from markersift.io.fields import barcodes, extract, field, known
from markersift.io.names import commonest_spellings, counted, find, spelling_key
from markersift.io.request import Request
from markersift.io.vocabulary import role_of


def with_classes(data: Dataset, given: Names | None, request: Request, need_classes: bool) -> Dataset:
    """Set `classes` and `y` from `given`, or as the options and the file say."""
    options = request.options
    try:
        labels, source = (given, "y") if given is not None else _labels(data, request)
        if labels is not None:
            labels = _one_spelling(known(labels, request), request)
            _check_discrete(labels, source)
    except InputError as error:
        if need_classes or (
            not request.expected and (options.label or options.label_pattern or given is not None)
        ):
            raise
        request.warn("no-classes", str(error))
        return replace(data, origin=replace(data.origin, label=None))
    if labels is None:
        if need_classes or options.classes:
            raise InputError(f"{data.origin.name} has no column named 'class'. {_advice(data)}")
        if not request.expected:
            request.note("no-classes", f"No classes were read. {_advice(data)}")
        return data
    classes = sorted(set(labels) - {""})
    y = np.where(labels == "", UNLABELLED, pd.Index(classes, dtype=object).get_indexer(labels))
    return replace(data, classes=tuple(classes), y=y, origin=replace(data.origin, label=source))


def _labels(data: Dataset, request: Request) -> tuple[Names | None, str]:
    assert data.annotations is not None
    options, about = request.options, data.annotations
    if options.label == "barcode" and not options.label_pattern and (found := barcodes(data)):
        # Sample type codes 01-09 are tumours, 10-19 normal tissue, and the rest laboratory controls.
        tens = [match[3][0] if match and match[3] else "" for match in found]
        return np.array([{"0": "tumour", "1": "normal"}.get(ten, "") for ten in tens], object), "TCGA barcode"
    if options.label_pattern and not options.label:
        return extract(options.label_pattern, data, None, "--label-pattern"), "sample names"
    name = options.label or data.origin.label or find("class", about.columns)
    if name is None:
        return None, ""
    column = field(data, name)
    if column is None:
        raise InputError(f"{data.origin.name} has no column {name!r}. {_advice(data)}")
    if options.label_pattern:
        return extract(options.label_pattern, data, column, "--label-pattern"), str(column.name)
    return column.to_numpy(object), str(column.name)


def _advice(data: Dataset) -> str:
    """The ways in which this table could be given classes."""
    assert data.annotations is not None
    levels = {name: set(column) - {""} for name, column in data.annotations.items()}
    names = [name for name in levels if 1 < len(levels[name]) <= max(2, min(50, data.n_samples / 2))]
    names.sort(key=lambda name: role_of(name) != "label")
    shown = [f"{name!r} ({listing(sorted(levels[name]), 3)})" for name in names[:8]]
    for j in sorted({0, data.n_features - 1}):
        if data.n_samples >= 8 and 1 < len(np.unique(data.X[:, j])) <= 3:
            shown.append(repr(data.features[j]))
    ways = [f"--label with one of {', '.join(shown)}"] if shown else ["--label COLUMN"]
    if barcodes(data):
        ways.insert(0, "--label barcode for TCGA tumour against normal")
    ways.append("--samples with a sheet of ids and classes")
    example = data.annotations["title"].iloc[0] if "title" in data.annotations else data.samples[0]
    if not example.isdigit():
        ways.append(f"--label-pattern with a regular expression for the class in names such as {example!r}")
    return f"Give {'; or '.join(ways)}."


def _one_spelling(labels: Names, request: Request) -> Names:
    """Merge classes that differ only in how they were typed, under the commonest spelling."""
    usual = commonest_spellings(labels)
    spelling = {label: usual[spelling_key(label)] for label in sorted(set(labels))}
    if merged := [f"{label!r} as {name!r}" for label, name in spelling.items() if label != name]:
        request.warn("class-spelling", f"Read the class {', '.join(merged[:8])}.")
    folded = Counter(name.casefold() for name in usual.values())
    if alike := [name for name in usual.values() if folded[name.casefold()] > 1]:
        request.warn(
            "class-spelling", f"The classes {listing(alike)} differ only in letter case and were kept apart."
        )
    return np.array([spelling[label] for label in labels], object)


def _check_discrete(labels: Names, source: str) -> None:
    labels = labels[labels != ""]
    levels = set(labels)
    if not levels:
        raise InputError(f"No sample has a class in {source!r}. Fill it in, or choose another --label.")
    if not all(map(looks_numeric, levels)):
        return
    are_whole = all(float(level.replace(",", ".")).is_integer() for level in levels)
    most = max(10, len(labels) / 3) if are_whole else min(10, max(2, len(labels) / 2))
    if len(levels) > most:
        raise InputError(
            f"{source!r} is continuous, with {len(levels)} different numbers such as {listing(labels[:3])}. "
            "Cut it into classes first, or choose another --label."
        )


def only_classes(data: Dataset, request: Request) -> Dataset:
    """The samples of the classes in `--classes`."""
    by_key = {spelling_key(name): name for name in data.classes}
    wanted = set()
    for asked in request.options.classes:
        for name in [asked] if spelling_key(asked) in by_key else asked.split(","):
            if spelling_key(name) not in by_key:
                raise InputError(f"There is no class {name!r}. --classes can be {listing(data.classes, 30)}.")
            wanted.add(by_key[spelling_key(name)])
    codes = [code for code, name in enumerate(data.classes) if name in wanted]
    kept = data.rows(np.isin(data.y, codes))
    if left_out := data.n_samples - kept.n_samples:
        request.note(
            "classes-kept", f"Left out {counted(left_out, 'sample')} not in {listing(sorted(wanted))}."
        )
    return replace(
        kept, classes=tuple(data.classes[code] for code in codes), y=np.searchsorted(codes, kept.y)
    )
