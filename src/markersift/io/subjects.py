"""Which samples come from one patient, and which from one batch."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from markersift.arrays import Floats, Ints, Names
from markersift.dataset import UNLABELLED, Dataset
from markersift.errors import InputError, listing
from markersift.io.fields import barcodes, extract, known, name_columns, required_field
from markersift.io.names import counted, key
from markersift.io.request import Request
from markersift.io.vocabulary import role_of

_REPLICATE = re.compile(r"(?<![a-z])(tech(nical)?[ _.-]?)?rep(licate)?[ _.-]?\d+", re.IGNORECASE)
_RUN = re.compile(r"(?<![a-z])(batch|run|lane|plate)[ _.-]?\d+", re.IGNORECASE)
_PATIENT = re.compile(r"(?<![a-z0-9])(patient|subject|subj|donor|pat|pt|p)[ _.-]?#?\d+", re.IGNORECASE)
_PAIRED = re.compile(r"(.*\d)[ _.-]?(t|n|tumou?r|normal|pre|post|before|after)", re.IGNORECASE)


def with_groups(data: Dataset, given: Names | None, request: Request) -> Dataset:
    """Set `groups` as the options say, or else wherever the file plainly shows repeated subjects."""
    options = request.options
    if options.group == "none":
        return replace(data, groups=np.arange(data.n_samples), origin=replace(data.origin, group=None))
    if given is not None or options.group or options.group_pattern:
        subjects, source = (given, "group") if given is not None else _asked_subjects(data, request)
        subjects = known(subjects, request)
        if (subjects == "").any():
            alone = listing(data.samples[subjects == ""])
            request.warn(
                "groups", f"Samples with no {source!r} were each taken as a separate patient: {alone}."
            )
        groups, sources = as_groups(subjects), [source]
    else:
        groups, sources = np.arange(data.n_samples), []
        for source, subjects in plain_subjects(data):
            first: dict[int, int] = {}
            merged = _merged(
                groups, [(first.setdefault(code, i), i) for i, code in enumerate(as_groups(subjects))]
            )
            if merged.max() < groups.max():
                groups, sources = merged, [*sources, source]
    merged = _merged(groups, identical_rows(data.X))
    if merged.max() < groups.max():
        groups, sources = merged, [*sources, "identical values"]
    if sources and groups.max() + 1 < data.n_samples:
        request.note(
            "groups",
            f"Grouped {data.n_samples:,} samples into {counted(groups.max() + 1, 'patient')} by "
            f"{' and '.join(sources)}, so that none spans two folds. --group none turns this off.",
        )
    return replace(data, groups=groups, origin=replace(data.origin, group=" and ".join(sources) or None))


def _asked_subjects(data: Dataset, request: Request) -> tuple[Names, str]:
    name, pattern = request.options.group, request.options.group_pattern
    if name == "barcode" and not pattern and barcodes(data):
        return _tcga_patients(data), "TCGA barcode"
    column = required_field(data, name, "--group") if name else None
    if column is not None and not pattern:
        return column.to_numpy(object), str(column.name)
    return extract(str(pattern), data, column, "--group-pattern"), name or "sample names"


def as_groups(subjects: Names) -> Ints:
    """A number for each subject, in order of appearance. A sample with no subject is alone."""
    return pd.factorize(np.array([name.casefold() or i for i, name in enumerate(subjects)], object))[0]


def plain_subjects(data: Dataset) -> Iterator[tuple[str, Names]]:
    """Each source that shows some subject more than once. A column of subjects overrules the names."""
    if barcodes(data) and _has_repeats(patients := _tcga_patients(data)):
        yield "TCGA barcode", patients
    is_declared = False
    for name, column in ({} if data.annotations is None else data.annotations).items():
        if role_of(name.removesuffix("_ch2")) == "subject" or key(name) == "case":
            subjects = known(column.to_numpy(object), Request())
            # "patient" and "case" can also head a column of yes and no.
            if len(set(subjects) - {""}) > max(2, data.n_classes):
                is_declared = True
                if _has_repeats(subjects):
                    yield name, subjects
    for names in [] if is_declared else name_columns(data):
        for subjects in _subjects_in(names):
            if _has_repeats(subjects) and _are_many(as_groups(subjects), data.y):
                yield "sample names", subjects


def _tcga_patients(data: Dataset) -> Names:
    return np.array([f"{match[1]}-{match[2]}" if match else "" for match in barcodes(data)], object)


def _subjects_in(names: Names) -> Iterator[Names]:
    """Readings of names such as patient3_day7, 0412T and NS24440-batch1-rep2."""
    for pattern, part in ((_PATIENT.search, 0), (_PAIRED.fullmatch, 1)):
        matches = [pattern(name) for name in names]
        if 2 * sum(map(bool, matches)) > len(names):
            yield np.array([match[part] if match else "" for match in matches], object)
    if any(map(_REPLICATE.search, names)):
        yield np.array([_RUN.sub("", _REPLICATE.sub("", name)).strip(" _.-") for name in names], object)


def _has_repeats(subjects: Names) -> bool:
    return bool(as_groups(subjects).max() + 1 < len(subjects))


def _are_many(groups: Ints, y: Ints) -> bool:
    """Whether these can be patients. In "control rep1" or "P1_A07" the shared part is a class or a plate."""
    per_class = [len(np.unique(groups[y == code])) for code in np.unique(y[y != UNLABELLED])]
    return bool(groups.max() + 1 >= max(5, len(groups) / 12) and np.median(per_class or [3]) >= 3)


def identical_rows(X: Floats) -> list[tuple[int, int]]:
    """Pairs of equal rows, apart from those with so few different values as to agree by chance."""
    seen: dict[int, int] = {}
    pairs = []
    for i, row in enumerate(X):
        earlier = seen.setdefault(hash(row[:: max(1, len(row) // 1000)].tobytes()), i)
        if earlier != i and np.array_equal(row, X[earlier], equal_nan=True) and len(np.unique(row)) >= 10:
            pairs.append((earlier, i))
    return pairs


def _merged(groups: Ints, pairs: list[tuple[int, int]]) -> Ints:
    """The groups, joined so that each pair of rows is in one."""
    groups = groups.copy()
    for a, b in pairs:
        if groups[a] != groups[b]:
            groups[groups == groups[b]] = groups[a]
    return pd.factorize(groups)[0]


def with_batches(data: Dataset, given: Names | None, request: Request) -> Dataset:
    source = "batch"
    if given is None:
        if not request.options.batch:
            return data
        column = required_field(data, request.options.batch, "--batch")
        given, source = column.to_numpy(object), str(column.name)
    batches = known(given, request)
    if (blank := batches == "").all():
        raise InputError(f"No sample has a value in {source!r}. Fill it in, or choose another --batch.")
    if blank.any():
        request.warn(
            "batches", f"Samples with no {source!r} form the batch 'unknown': {listing(data.samples[blank])}."
        )
    return replace(
        data, batches=np.where(blank, "unknown", batches), origin=replace(data.origin, batch=source)
    )
