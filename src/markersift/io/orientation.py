"""Deciding whether samples are rows or columns, and making them rows."""

import re
from typing import Literal, TypeAlias

import numpy as np

from markersift.arrays import Ints, Names
from markersift.errors import InputError, listing
from markersift.io.categories import column_of
from markersift.io.cells import is_dressed_number
from markersift.io.leaks import counters
from markersift.io.names import counted, key, numbered
from markersift.io.request import Request
from markersift.io.table import Table
from markersift.io.vocabulary import FEATURE_NAME, SAMPLE_NAME, STATISTIC, TEST_COLUMNS, role_of, share_like

Side: TypeAlias = Literal["rows", "columns"]
# Xena heads its column of genes "sample", so that word settles nothing in a table this long.
_MOST_LIKELY_SAMPLES = 5000


def with_samples_in_rows(table: Table, request: Request) -> Table:
    if table.samples_in is None or table.format in ("orange", "gdc"):
        table = _without_units(_without_totals(table, request), request, may_be_text=False)
    name_column = None if table.ids is not None else _name_column(table, request)
    row_names = table.ids if name_column is None else table.strings(name_column)
    side = table.samples_in or request.options.samples_in or _infer(table, row_names, name_column, request)
    if side == "rows":
        return table if table.format == "three files" else _without_units(table, request, may_be_text=True)
    if row_names is None:
        row_names = numbered(table.n_rows, "x", 0)
    elif (blank := row_names == "").any():
        places = np.arange(1, table.n_rows + 1) if table.lines is None else table.lines
        row_names = np.where(blank, np.array([f"row {place}" for place in places], object), row_names)
        request.warn("renamed", f"Rows without a name were named by position: {listing(row_names[blank])}.")
    samples = np.arange(len(table.columns))
    samples = samples if name_column is None else np.delete(samples, name_column)
    if table.samples_in is None:
        samples = _sample_columns(table, samples, row_names, request)
    return table.select(columns=samples).turn(row_names)


def _name_column(table: Table, request: Request) -> int | None:
    """The column that would name the features, if they are the rows."""
    if table.samples_in:
        return 0 if table.samples_in == "columns" else None
    headed = [j for j, name in enumerate(table.columns[:20]) if role_of(name) in ("feature", "id", "sample")]
    texts = [int(j) for j in table.text_columns[:20]]
    if request.expected:
        wanted = set(request.expected)
        hits = {j: len(wanted.intersection(table.strings(j))) for j in [*headed, *texts]}
        if any(hits.values()):
            return max(hits, key=hits.__getitem__)
    if headed and role_of(table.columns[headed[0]]) == "feature":
        return headed[0]
    varied = [j for j in texts if 2 * len(set(table.strings(j))) > table.n_rows]
    if varied or headed:
        return (varied or headed)[0]
    first = table.values[:, 0]
    are_probe_ids = table.n_rows > 10 and np.all(first == first.round()) and np.all(first[1:] > first[:-1])
    return 0 if are_probe_ids or 0 in texts else None


def _infer(table: Table, row_names: Names | None, name_column: int | None, request: Request) -> Side:
    if row_names is None:
        names = list(table.columns)
        if (
            share_like(SAMPLE_NAME, names) < 1
            or len(names) < 3
            or not set(names).isdisjoint(request.expected)
        ):
            return "rows"
        row_names = numbered(table.n_rows)
    header = table.columns if name_column is None else np.delete(table.columns, name_column)
    corner = table.ids_heading if name_column is None else table.columns[name_column]
    side, reason = _from_names(table, header, row_names, corner, request)
    if side is None and (table.format != "dataframe" or role_of(corner) == "feature"):
        side, reason = _from_layout(table, header, corner)
    if side is None and table.format != "dataframe":
        side = "columns" if table.n_rows > len(header) else "rows"
        request.warn(
            "orientation",
            f"Took the samples to be the {side}, only because features usually outnumber samples. "
            f"If that is wrong, give --samples-in {'rows' if side == 'columns' else 'columns'}.",
        )
    elif side == "columns":
        request.note("orientation", f"Took the samples to be the columns, going by {reason}.")
    return side or "rows"


def _from_names(
    table: Table, header: Names, row_names: Names, corner: str, request: Request
) -> tuple[Side | None, str]:
    """The first kind of name that is found more along one side of the table than the other."""
    names = {"rows": [corner, *header], "columns": list(row_names)}

    def holding(wanted: set[str] | frozenset[str], exact: bool = False) -> float:
        if not wanted:
            return 0
        counts = [len(wanted.intersection(side if exact else map(key, side))) for side in names.values()]
        return counts[0] - counts[1]

    def resembling(pattern: re.Pattern[str]) -> float:
        return round(share_like(pattern, names["rows"][1:]) - share_like(pattern, names["columns"]))

    def sheet_ids() -> float:
        if not request.known_samples:
            return 0
        across, down = (
            np.mean([key(n) in request.known_samples for n in side]) for side in (header, row_names)
        )
        return float(down - across) if abs(down - across) > 0.25 else 0

    # Each clue is positive for samples in rows. They are called in turn because the later ones cost more.
    clues = {
        "the signature's features": lambda: holding({column_of(n) for n in request.expected}, exact=True),
        "the class column": lambda: holding({key(name) for name in request.design_columns}),
        "the row of classes": lambda: -any(name.lower() == "class" for name in row_names),
        "the sample sheet": sheet_ids,
        "the form of the feature names": lambda: resembling(FEATURE_NAME),
        "the column of classes": lambda: any(name.lower() == "class" for name in header),
        "the form of the sample names": lambda: -resembling(SAMPLE_NAME),
    }
    for reason, clue in clues.items():
        if len(header) and (lean := clue()):
            return ("rows" if lean > 0 else "columns"), reason
    return None, ""


def _from_layout(table: Table, header: Names, corner: str) -> tuple[Side | None, str]:
    roles = [role_of(name) for name in (*header[:20], *header[-5:])]
    if role_of(corner) == "feature" or roles.count("about feature") > 1:
        return "columns", f"the heading {corner!r}"
    if any(role in ("label", "subject", "batch", "covariate", "outcome") for role in roles):
        return "rows", ""
    if any(1 < len(set(table.strings(j))) <= table.n_rows / 3 for j in table.text_columns[:20]):
        return "rows", ""
    if len(_text_rows(table)):
        return "columns", "a row of text across them"
    if role_of(corner) in ("sample", "subject") and table.n_rows <= _MOST_LIKELY_SAMPLES:
        return "rows", ""
    return None, ""


def _text_rows(table: Table) -> Ints:
    """Rows with no numbers, and with text in most columns that are otherwise numeric."""
    cells = table.written
    numeric = ~np.isin(np.arange(len(table.columns)), table.text_columns)
    counts = np.bincount(cells.row[cells.is_text & numeric[cells.column]], minlength=table.n_rows)
    rows = np.flatnonzero(counts >= max(2, numeric.sum() / 2))
    return rows[np.isnan(table.values[rows]).all(axis=1)]


def _without_units(table: Table, request: Request, may_be_text: bool) -> Table:
    """Drop a line of units or headings that sits next to the header. Across samples, text is a row of classes."""
    if table.lines is None or table.n_rows < 3 or not np.isnan(table.values[0]).all():
        return table
    cells = table.written.text[table.written.is_text & (table.written.row == 0)]
    if len(cells):
        is_units = may_be_text and list(_text_rows(table)) == [0]
    else:
        is_units = (table.strings(0) if table.ids is None else table.ids)[0] == ""
    if not is_units or any(map(is_dressed_number, cells)):
        return table
    request.warn("skipped-lines", f"Skipped line {table.lines[0]}, which has no numbers, as a line of units.")
    return table.select(rows=np.arange(1, table.n_rows))


def _without_totals(table: Table, request: Request) -> Table:
    """Drop the totals that a spreadsheet has below its data."""
    first = table.strings(0) if table.ids is None else table.ids
    end = table.n_rows
    while end > 1 and (role_of(name := first[end - 1]) == "total" or STATISTIC.match(name)):
        if name in request.expected or name in request.options.keep or (first == name).sum() > 1:
            break
        end -= 1
    while end < table.n_rows and role_of(first[end]) != "total":
        end += 1  # "SD" is a summary only below a mean.
    if end == table.n_rows:
        return table
    request.note("set-aside", f"Set aside the summary rows {listing(first[end:])}.")
    return table.select(rows=np.arange(end))


def _sample_columns(table: Table, columns: Ints, row_names: Names, request: Request) -> Ints:
    """Leave out the columns that describe the features, such as featureCounts' Chr and Length."""
    prose = {j for j in table.text_columns if not _holds_measurements(table, j, row_names, request)}
    described = prose | _derived_columns(table)
    aside = [
        j
        for j in columns
        if table.columns[j] not in request.options.keep
        and (j in described or role_of(table.columns[j]) in ("feature", "about feature", "id", "total"))
    ]
    ignored = set(map(key, request.options.ignore))
    aside += [j for j in columns if ignored and key(table.columns[j]) in ignored and j not in aside]
    if len(aside) == len(columns):
        raise InputError(
            "No column holds a sample's numbers. Check the separator, --decimal and --samples-in."
        )
    if aside:
        names = [table.columns[j] for j in aside]
        request.note(
            "set-aside", f"Set aside {counted(len(aside), 'column')} that are not samples: {listing(names)}."
        )
        request.met.update(map(key, names))
    return np.setdiff1d(columns, aside)


def _derived_columns(table: Table) -> set[int]:
    """Row numbers, statistics, and the normalised copy that miRDeep2 adds for each sample."""
    names = set(table.columns)
    derived = {name for tool in names & set(TEST_COLUMNS) for name in TEST_COLUMNS[tool]}
    copies = {key(name) + "norm" for name in names}
    # The bracket tells a copy from a normal sample such as P1_norm.
    derived |= {name for name in names if name.endswith((")", "\uff09")) and key(name) in copies}
    found = {j for j, name in enumerate(table.columns) if name in derived or STATISTIC.match(name)}
    return found | {j for j in counters(table.values[:, :8]) if j < min(3, len(table.columns) - 1)}


def _holds_measurements(table: Table, column: int, row_names: Names, request: Request) -> bool:
    """Whether a column that is mostly text is a sample all the same, under rows of classes."""
    cells = table.written_in(column)
    if any(map(is_dressed_number, cells.text[cells.is_text][:50])):
        return True
    if role_of(table.columns[column]) is not None:
        return False
    if all(request.describes(row_names[row]) for row in cells.row[cells.is_text]):
        return True
    return table.n_rows < 20 and (bool(request.expected) or not np.isnan(table.values[:, column]).all())
