"""Corrections that each sample gets on its own, before anything is fitted."""

from typing import Literal

import numpy as np
from pydantic import Field, PositiveFloat

from markersift.arrays import Floats
from markersift.signature.record import Record
from markersift.signature.scaling import log_scale


class Normalisation(Record):
    """Divides by the total of `features` (cpm), or subtracts their mean on a log scale (reference)."""

    kind: Literal["cpm", "reference"]
    features: list[str] = Field(min_length=1)
    log_offset: PositiveFloat | None = None

    def apply(self, X: Floats, basis: Floats) -> Floats:
        """Normalise the columns of `X`, given the same rows' values of `features`."""
        basis = np.ascontiguousarray(basis)
        if self.kind == "cpm":
            total = np.nansum(basis, axis=1, keepdims=True)
            return X * (1e6 / np.where(total > 0, total, np.nan))
        return log_scale(X, self.log_offset) - log_scale(basis, self.log_offset).mean(axis=1, keepdims=True)
