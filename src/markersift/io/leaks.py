"""Numeric columns that are not measurements, and would give the classes away if used as features."""

from itertools import pairwise

import numpy as np

from markersift.arrays import Floats, Ints, Mask
from markersift.dataset import UNLABELLED, Dataset
from markersift.io.vocabulary import Role

# With fewer samples than this, real counts fall into these patterns by chance.
_ENOUGH_SAMPLES = 12
_MOST_CODES = 12
_PROBED_ROWS = 40


def is_bookkeeping(role: Role, values: Floats, name: str) -> bool:
    """Whether a numeric column is what its heading suggests; "Index" with decimals may be a measurement."""
    if role == "outcome" or name.lower() == "class":
        return True
    if role in ("covariate", "about feature", "feature"):
        return False
    return role in ("total", "sample", "subject") or bool(_are_whole(values).all())


def counters(X: Floats) -> list[int]:
    """Columns that number the rows. Tables are often sorted by class, so these predict it."""
    n_rows, n_columns = X.shape
    if n_rows < 5 or np.isinf(X[:_PROBED_ROWS]).any():
        return []
    edges = {0, 1, 2, n_columns - 1} & set(range(n_columns))
    found = set()
    for j in edges:
        steps = np.diff(np.nan_to_num(X[:, j], posinf=0, neginf=0))
        if _are_whole(X[:, j]).all() and (
            np.all(steps == 1) or (n_rows >= _ENOUGH_SAMPLES and np.all(steps > 0))
        ):
            found.add(j)
    if n_rows >= 20:
        top = X[:_PROBED_ROWS]
        likely = np.flatnonzero(_are_whole(top[0]) & (top[0] != top[1]) & (np.abs(top[0] - top[1]) < n_rows))
        likely = likely[np.all(np.diff(np.sort(top[:, likely], axis=0), axis=0) >= 1, axis=0)]
        likely = likely[np.ptp(top[:, likely], axis=0) < n_rows]
        found.update(int(j) for j in likely if np.all(np.diff(np.sort(X[:, j])) == 1))
    # In a table of ranks every column is such a permutation.
    return sorted(found) if len(found) <= 3 and len(found) < n_columns else []


def class_copies(data: Dataset) -> Ints:
    """Features that are the class under a code: one value for each class, or a few codes for each.

    A marker that separates the classes varies within them, so it is not among these.
    """
    rows = np.flatnonzero(data.y != UNLABELLED)
    y = data.y[rows]
    if len(rows) < max(_ENOUGH_SAMPLES, 2 * data.n_classes) or len(np.unique(y)) < 2:
        return np.empty(0, int)
    by_class = rows[np.argsort(y, kind="stable")]
    spaced = np.linspace(0, len(rows) - 1, min(len(rows), _PROBED_ROWS)).astype(int)
    probe = by_class[np.union1d(spaced, np.unique(data.y[by_class], return_index=True)[1])]
    whole = np.ones(data.n_features, bool)
    for row in probe:
        whole[whole] = _are_whole(data.X[row, whole])
    # Among counts, a few small values confined to one class can be a real marker.
    among_counts = whole.mean() > 0.9
    possible, varies = np.ones(data.n_features, bool), np.zeros(data.n_features, bool)
    for a, b in pairwise(probe):
        varies |= data.X[a] != data.X[b]
        if data.y[a] == data.y[b]:
            possible &= ~(np.abs(data.X[a] - data.X[b]) > 0) | (whole & ~among_counts)
    possible &= varies
    most_codes = max(_MOST_CODES, data.n_classes)
    copies = [
        start + j
        for start in range(0, data.n_features, 512)
        for j in _few_valued(data.X[:, start : start + 512], possible[start : start + 512], rows, most_codes)
        if _codes_class(data.X[rows, start + j], y, among_counts)
    ]
    return np.array(copies, int)


def _few_valued(block: Floats, possible: Mask, rows: Ints, most: int) -> Ints:
    columns = np.flatnonzero(possible)
    steps = np.sum(np.diff(np.sort(block[np.ix_(rows, columns)].T, axis=1), axis=1) > 0, axis=1)
    return columns[(steps > 0) & (steps < most)]


def _codes_class(values: Floats, y: Ints, among_counts: bool) -> bool:
    known = ~np.isnan(values)
    if known.mean() < 0.8:
        return False
    codes, code_of = np.unique(values[known], return_inverse=True)
    n_pairs = len(np.unique(y[known] * len(codes) + code_of))
    if n_pairs == len(np.unique(y[known])):
        return len(codes) > 1 and np.sort(np.bincount(code_of))[-2] >= 3
    is_few = len(codes) <= min(_MOST_CODES, len(values) // 4)
    return n_pairs == len(codes) and is_few and not among_counts and bool(_are_whole(codes).all())


def is_discrete(X: Floats) -> bool:
    """Whether the features are mutations or genotypes, where one that matches the class is a finding."""
    probe = np.sort(X[:200, :: max(1, X.shape[1] // 200)], axis=0)
    n_values = 1 + (np.diff(probe, axis=0) > 0).sum(axis=0)
    return bool(np.mean(n_values <= 3) > 0.9)


def _are_whole(values: Floats) -> Mask:
    return np.isnan(values) | (values == np.rint(values))
