"""The arithmetic that takes raw values to a model's scale, shared by fitting and prediction."""

import math

import numpy as np
from pydantic import PositiveFloat

from markersift.arrays import Floats
from markersift.signature.record import Record

_BITS_PER_NAT = 1 / math.log(2)


def log_scale(X: Floats, offset: float | None) -> Floats:
    """A new array of log2(max(x, 0) + offset), or of the same values if there is no offset."""
    if offset is None:
        return X.copy()
    values = np.maximum(X, 0)
    values += offset
    np.log(values, out=values)  # NumPy vectorises this on more processors than it does log2.
    values *= _BITS_PER_NAT
    return values


def standardise(values: Floats, center: Floats, scale: Floats) -> Floats:
    """Turn values to z-scores in place. A missing value becomes 0, the training mean."""
    values -= center
    values /= scale
    np.copyto(values, 0, where=np.isnan(values))
    return values


class Scaling(Record):
    """The panel's preprocessing, with an entry for each marker."""

    log_offset: list[PositiveFloat | None]
    center: list[float]
    scale: list[PositiveFloat]

    def apply(self, X: Floats) -> Floats:
        """Normalised values of the panel to z-scores."""
        return standardise(log_columns(X, self.log_offset), np.array(self.center), np.array(self.scale))

    def standardised(self, values: Floats) -> Floats:
        """The same for values that are logged already."""
        return standardise(np.array(values, order="C"), np.array(self.center), np.array(self.scale))

    def head(self, size: int) -> "Scaling":
        """The same for the first few markers."""
        return Scaling(log_offset=self.log_offset[:size], center=self.center[:size], scale=self.scale[:size])


def log_columns(X: Floats, offsets: list[float | None]) -> Floats:
    """`log_scale` with each column's own offset."""
    values = np.array(X, np.float64, order="C")
    for offset in set(offsets) - {None}:
        alike = [own == offset for own in offsets]
        values[:, alike] = log_scale(values[:, alike], offset)
    return values
