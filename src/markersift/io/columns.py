"""Sorting the columns of a table into sample ids, features and annotations."""

import numpy as np
import pandas as pd

from markersift.arrays import Floats, Ints, Mask, Names
from markersift.dataset import UNLABELLED, Dataset, Origin
from markersift.errors import InputError, listing
from markersift.io import categories
from markersift.io.cells import is_dressed_number
from markersift.io.leaks import counters, is_bookkeeping
from markersift.io.names import counted, find, key, numbered, repeated, with_suffixes
from markersift.io.request import Request
from markersift.io.table import Table, as_slice
from markersift.io.vocabulary import Role, role_of

SAMPLE = "sample"


def to_dataset(table: Table, request: Request) -> Dataset:
    """A table with samples in rows as a `Dataset` that has no classes yet.

    Where the samples have ids, these are also among the annotations, under their heading or as `SAMPLE`.
    """
    names = with_suffixes(table.columns)
    position = {name: j for j, name in enumerate(names)}
    needed = {position[c]: name for name in request.expected if (c := _source(name, position)) in position}
    kept = _positions(request.options.keep, position, request) | set(needed)
    design = _positions(request.design_columns, position, request) - set(needed)
    roles = {j: role for j, name in enumerate(table.columns) if (role := role_of(name))}
    id_column = _id_column(table, roles, kept, design, request)
    ids = table.ids if id_column is None else table.strings(id_column)
    samples = _unique_samples(ids, table.n_rows, SAMPLE if id_column is None else names[id_column], request)

    aside = design | (_positions(request.options.ignore, position, request) - set(needed))
    aside |= set() if id_column is None else {id_column}
    for reason, found in _not_features(table, roles, request).items():
        if found := [j for j in found if j not in kept and j not in aside]:
            aside.update(found)
            if shown := [names[j] for j in found if names[j].lower() not in ("class", table.label)]:
                request.note("set-aside", f"Set aside {reason}: {listing(shown)}.")
    is_feature = ~np.isin(np.arange(len(names)), list(aside))
    coded = _coded_names(table, names, is_feature, kept, needed, request)
    is_feature &= ~_check_text(table, is_feature, coded, needed, samples, request)
    if not is_feature.any():
        raise InputError(
            f"There is no column of numbers among {listing(names)}. Check the separator, --decimal and "
            "--samples-in; a sample sheet goes after --samples."
        )

    columns = np.flatnonzero(is_feature)
    X, features = _gather(table.values, columns, copy=bool(coded)), names[columns]
    for j, name in coded.items():
        at = np.searchsorted(columns, j)
        X[:, at], features[at] = categories.codes(name, table.strings(j), samples), name
    _check_finite(X, table, columns, samples)
    if (blank := table.columns[columns] == "").any():
        features[blank] = [f"column {j + 1}" for j in columns[blank]]
        request.warn("renamed", f"Columns without a name were named by position: {listing(features[blank])}.")
    if twice := repeated(table.columns[columns[~blank]]):
        request.note(
            "renamed",
            f"Kept {counted(len(twice), 'repeated feature name')} with a suffix such as __2: {listing(twice)}.",
        )
    about = {names[j]: table.strings(j) for j in np.flatnonzero(~is_feature).tolist()}
    if table.about is not None:
        about = {name: column.to_numpy(object) for name, column in table.about.items()} | about
    if ids is not None and id_column is None:
        about.setdefault(SAMPLE, ids)
    return Dataset(
        X=X,
        features=features,
        samples=samples,
        classes=(),
        y=np.full(len(X), UNLABELLED),
        groups=np.arange(len(X)),
        annotations=pd.DataFrame(about, index=pd.Index(samples, dtype=object), dtype=object),
        origin=Origin(
            format=table.format, samples_in="columns" if table.turned else "rows", label=table.label
        ),
    )


def _source(feature: str, position: dict[str, int]) -> str:
    return feature if feature in position else categories.column_of(feature)


def _positions(wanted: tuple[str, ...], position: dict[str, int], request: Request) -> set[int]:
    found = {name: find(name, position) for name in wanted}
    request.met.update(key(name) for name, match in found.items() if match is not None)
    return {position[match] for match in found.values() if match is not None}


def _id_column(
    table: Table, roles: dict[int, Role], kept: set[int], design: set[int], request: Request
) -> int | None:
    """The column of sample ids: by its heading, or as text that differs in every row."""
    if table.ids is not None:
        return None

    def variety(j: int) -> float:
        return len(set(table.strings(j)) - {""}) / table.n_rows

    def allowed(j: int) -> bool:
        return j not in kept and (table.metas is None or table.columns[j] in table.metas)

    headed = {
        role: [j for j in roles if roles[j] == role and allowed(j)] for role in ("sample", "id", "subject")
    }
    texts = [j for j in map(int, table.text_columns[:20]) if allowed(j) and j not in design]
    texts = [j for j in texts if roles.get(j) in (None, "id", "feature") and not _is_garbled(table, j)]
    numbers = [j for j in headed["id"] if is_bookkeeping("id", table.values[:, j], table.columns[j])]
    named = [j for j in texts if j in headed["id"] or j == 0]
    # In a few rows any text differs, a diagnosis as much as an id.
    others = texts if table.n_rows > 3 else []
    for j in (*headed["sample"], *named, *numbers, *headed["subject"], *others):
        if variety(j) == 1:
            return j
        # A column that plainly names the samples is theirs even with repeats, which are then an error.
        is_plain = j in headed["sample"] or (j in named and table.metas is None and variety(j) > 0.8)
        if is_plain and table.columns[j] != request.options.label and variety(j) > 0:
            return j
    return next((j for j in (*named, *numbers) if key(table.columns[j]) == "id"), None)


def _unique_samples(ids: Names | None, count: int, heading: str, request: Request) -> Names:
    if ids is None:
        return numbered(count)
    if (blank := ids == "").any():
        ids = np.where(blank, numbered(count, "row "), ids)
        request.warn("renamed", f"Samples without an id were named by position: {listing(ids[blank])}.")
    if twice := repeated(ids):
        if request.options.group is None:
            raise InputError(
                f"Sample ids are repeated: {listing(twice)}. Make them unique, or give --group "
                f"{heading or SAMPLE!r} if they are the same patient. If these are features, set --samples-in. "
                "If each row is one measurement, as in a qPCR export, pivot it to a row for each sample."
            )
        request.note("renamed", f"Kept repeated sample ids with a suffix such as __2: {listing(twice)}.")
    return with_suffixes(ids)


def _not_features(table: Table, roles: dict[int, Role], request: Request) -> dict[str, list[int]]:
    """Columns that are plainly not measurements, under the reason to give the user."""
    if table.metas is not None:
        declared = [j for j, name in enumerate(table.columns) if name in table.metas] if table.metas else []
        return {"columns that the file declares not to be features": declared}
    texts = [j for j in map(int, table.text_columns) if j in roles or not _is_garbled(table, j)]
    texts += [j for j in roles if table.text_counts[j] and roles[j] != "covariate" and j not in texts]
    named = [j for j, role in roles.items() if is_bookkeeping(role, table.values[:, j], table.columns[j])]
    return {
        "text columns": texts,
        "numeric columns named like ids, classes, batches or outcomes (--keep makes them features)": named,
        "columns that only number the samples (--keep makes them features)": counters(table.values),
    }


def _is_garbled(table: Table, column: int) -> bool:
    """Whether a column's text was meant as numbers, so that setting it aside would lose a feature."""
    cells = table.written_in(column)
    words = cells.text[cells.is_text][:50]
    return 2 * sum(map(is_dressed_number, words)) > len(words)


def _coded_names(
    table: Table, names: Names, is_feature: Mask, kept: set[int], needed: dict[int, str], request: Request
) -> dict[int, str]:
    """The feature name of each categorical column."""
    coded = {j: name for j, name in needed.items() if name != names[j]}
    for j in map(int, np.flatnonzero(is_feature & (table.text_counts > 0))):
        if j not in needed and (
            table.columns[j] in table.categories or (j in kept and j in table.text_columns)
        ):
            name = categories.coded_name(
                names[j], table.strings(j), table.categories.get(table.columns[j], ())
            )
            if name is None:
                is_feature[j] = False
                request.warn(
                    "set-aside", f"Set aside {names[j]!r}: it has over {categories.MOST_LEVELS} categories."
                )
            else:
                coded[j] = name
    if coded:
        request.note(
            "categories", f"Coded categories as 0, 1, 2... in the order shown: {listing(coded.values())}."
        )
    return coded


def _check_text(
    table: Table,
    is_feature: Mask,
    coded: dict[int, str],
    needed: dict[int, str],
    samples: Names,
    request: Request,
) -> Mask:
    """Refuse text among a feature's numbers. Return the features with text that a signature can do without."""
    spoilt = is_feature & (table.text_counts > 0)
    spoilt[list(coded)] = False
    fatal = [j for j in np.flatnonzero(spoilt).tolist() if j in needed or not needed]
    if fatal:
        cells = table.written_in(fatal[0])
        row, text = cells.row[cells.is_text][0], cells.text[cells.is_text][0]
        if is_dressed_number(text) and text.strip("+-0123456789., '") == "" and not text.endswith("-"):
            remedy = "If it is a number, say which mark is the decimal one: --decimal . or --decimal ,"
        else:
            remedy = f"Correct it, give --missing {text[:40]!r} if it means no value, or use --ignore."
        raise InputError(
            f"In {table.place(row, fatal[0], samples[row])}, {text[:40]!r} is not a number. {remedy}"
        )
    if spoilt.any():
        request.warn(
            "set-aside", f"Set aside columns with text among their numbers: {listing(table.columns[spoilt])}."
        )
    return spoilt


def _gather(values: Floats, columns: Ints, copy: bool) -> Floats:
    """Some columns as a C-contiguous matrix, with no full-size temporary."""
    if len(columns) == values.shape[1] and values.flags.c_contiguous and not copy:
        return values
    X = np.empty((len(values), len(columns)))
    step = max(64, 2**17 // len(values))
    for start in range(0, len(columns), step):
        X[:, start : start + step] = values[:, as_slice(columns[start : start + step])]
    return X


def _check_finite(X: Floats, table: Table, columns: Ints, samples: Names) -> None:
    if np.isinf(np.fmax.reduce(X, axis=None)) or np.isinf(np.fmin.reduce(X, axis=None)):
        row, at = np.argwhere(np.isinf(X))[0]
        raise InputError(
            f"In {table.place(row, columns[at], samples[row])}, the value is infinite, as the log of 0 is. "
            "Give the values before the log, or leave the cell empty."
        )
