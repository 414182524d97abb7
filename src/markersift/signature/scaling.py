"""The arithmetic that takes raw values to a model's scale, shared by fitting and prediction."""

import numpy as np

from markersift.arrays import Floats


def log_scale(X: Floats, offset: float | None) -> Floats:
    """A new array of log2(max(x, 0) + offset), or of the same values if there is no offset."""
    if offset is None:
        return X.copy()
    values = np.maximum(X, 0)
    values += offset
    return np.log2(values, out=values)


def standardise(values: Floats, center: Floats, scale: Floats) -> Floats:
    """Turn values to z-scores in place. A missing value becomes 0, the training mean."""
    values -= center
    values /= scale
    np.copyto(values, 0, where=np.isnan(values))
    return values
