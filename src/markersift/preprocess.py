"""Log, filter, impute and scale, fitted on training rows alone."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from markersift.arrays import Floats, Ints
from markersift.errors import InputError
from markersift.signature.scaling import log_scale, standardise

MOST_MISSING = 0.5
_LEAST_OFFSET = 1e-36  # above 0 in single precision
_BLOCK_VALUES = 2**17
_LEAST_BLOCK_COLUMNS = 128
_PROBE_ROWS, _PROBE_COLUMNS = 40, 600


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Takes raw rows to z-scores of the columns `kept`, with the training mean for missing values."""

    log_offset: float | None
    kept: Ints
    center: Floats
    scale: Floats

    def apply(self, X: Floats, rows: Ints | None = None, dtype: DTypeLike = np.float64) -> Floats:
        """`X[rows]`, of shape (n_samples, n_features), to (n_samples, n_kept)."""
        flat, rows = X.ravel(), np.arange(len(X)) if rows is None else rows
        Z = np.empty((len(rows), len(self.kept)), dtype)
        step = _BLOCK_VALUES // max(len(self.kept), 1) + 1
        for start in range(0, len(rows), step):
            values = _logged(
                flat.take(rows[start : start + step, None] * X.shape[1] + self.kept), self.log_offset, dtype
            )
            Z[start : start + step] = standardise(values, self.center, self.scale)
        return Z

    def only(self, columns: Ints) -> "Preprocessor":
        """The same for some of the columns that it gives."""
        return Preprocessor(self.log_offset, self.kept[columns], self.center[columns], self.scale[columns])


def choose_log_offset(X: Floats, log: Literal["auto", "yes", "no"], rows: Ints | None = None) -> float | None:
    """The c of log2(x + c) if the values look like counts or intensities, else None.

    Such values have a long right tail and either reach past any log scale or span orders of magnitude.
    c is the level below which differences are noise: the typical negative value where background was
    subtracted, and otherwise the lowest decile of the positive values, but at most 1.
    """
    if log == "no":
        return None
    rows = np.arange(len(X)) if rows is None else rows
    probe = X[:, :: -(-X.shape[1] // _PROBE_COLUMNS)][rows[:: -(-len(rows) // _PROBE_ROWS)]]
    values = np.sort(probe[~np.isnan(probe)])
    positive, negative = values[values > 0], values[values < 0]
    if not len(positive):
        return None
    low, middle, high = (values[int(q * (len(values) - 1))] for q in (0.005, 0.5, 0.995))
    skewed = high - middle > 3 * (middle - low)
    spans_decades = not len(negative) and high > 30 * positive[len(positive) * 3 // 4]
    if log == "auto" and not (skewed and (high > 50 or spans_decades)):
        return None
    if len(negative) > 0.01 * len(values):
        return max(float(-negative[len(negative) // 2]), _LEAST_OFFSET)
    return float(np.clip(positive[len(positive) // 10], _LEAST_OFFSET, 1))


def fit_preprocessor(
    X: Floats,
    log: Literal["auto", "yes", "no"],
    rows: Ints | None = None,
    dtype: DTypeLike = np.float64,
    mixing: Floats | None = None,
) -> tuple[Preprocessor, Floats]:
    """Fit on `X[rows]` and return those rows transformed, without a full-size temporary.

    Columns that are constant, or missing in more than half of the rows, are dropped. With `mixing`, of
    shape (k, n_rows), only its product with the transformed rows is kept, such as their class means.
    """
    offset = choose_log_offset(X, log, rows)
    n_rows = len(X) if rows is None else len(rows)
    Z = np.empty((n_rows if mixing is None else len(mixing), X.shape[1]), dtype)
    parts, filled = [], 0
    width = max(_LEAST_BLOCK_COLUMNS, _BLOCK_VALUES // n_rows)
    for start in range(0, X.shape[1], width):
        block = X[:, start : start + width]
        block = block if rows is None else block[rows]
        values = _logged(block, offset, dtype)
        usable, center, scale = _center(values)
        values = values if mixing is None else mixing @ values
        if not usable.all():
            values, center, scale = values.compress(usable, axis=1), center[usable], scale[usable]
        np.divide(values, scale, out=Z[:, filled : filled + len(center)], casting="same_kind")
        filled += len(center)
        parts.append((start + np.flatnonzero(usable), center, scale))
    if not filled:
        raise InputError(
            "Every feature is constant or mostly missing in the training samples. "
            "Check how the table was read with `markersift inspect`."
        )
    kept, center, scale = map(np.concatenate, zip(*parts, strict=True))
    return Preprocessor(offset, kept, center, scale), _narrowed(Z, filled)


def _logged(values: Floats, offset: float | None, dtype: DTypeLike) -> Floats:
    """A log needs no more digits going in than are wanted coming out; a difference from the mean may."""
    return log_scale(values if offset is None else values.astype(dtype, copy=False), offset)


def _narrowed(Z: Floats, width: int) -> Floats:
    """The first columns as a contiguous matrix, in the same memory."""
    narrow = Z.ravel()[: len(Z) * width].reshape(len(Z), width)
    if width < Z.shape[1]:
        step = _BLOCK_VALUES // width + 1
        for start in range(0, len(Z), step):
            narrow[start : start + step] = Z[start : start + step, :width].copy()
    return narrow


def column_moments(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Whether each column is usable, its mean, and its SD once the mean fills its gaps."""
    return _center(values.copy())


def _center(values: Floats) -> tuple[Floats, Floats, Floats]:
    """`column_moments`, leaving in `values` the deviations from the mean, with 0 in the gaps."""
    # Measured from the first row, a constant column is exactly 0 however its sum rounds.
    origin = np.nan_to_num(values[0])
    values -= origin
    shift = values.mean(axis=0)
    usable = np.ones(len(shift), bool)
    if len(gaps := np.flatnonzero(np.isnan(shift))):
        patchy = values[:, gaps]
        measured = (~np.isnan(patchy)).sum(axis=0)
        shift[gaps] = np.nansum(patchy, axis=0, dtype=np.float64) / np.maximum(measured, 1)
        usable[gaps] = (measured >= (1 - MOST_MISSING) * len(values)) & (
            np.fmax.reduce(patchy) > np.fmin.reduce(patchy)
        )
        values[:, gaps] = np.where(np.isnan(patchy), shift[gaps], patchy)
    values -= shift
    center, scale = origin + shift, np.sqrt(np.einsum("ij,ij->j", values, values) / len(values))
    return usable & (scale > 1e-12 * np.abs(center)), center, scale


def complete_order(best_first: Ints, n_features: int) -> Ints:
    """Follow some column numbers with all the others."""
    rest = np.ones(n_features, bool)
    rest[best_first] = False
    return np.concatenate([best_first, np.flatnonzero(rest)])
