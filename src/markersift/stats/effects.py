"""Standardised differences between two sets of samples."""

import numpy as np

from markersift.arrays import Floats


def hedges_g(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Each column's g for first less second, and its variance. Both are NaN where nothing varies."""
    n_first, n_second = len(first), len(second)
    freedom = n_first + n_second - 2
    pooled = np.sqrt((n_first * first.var(axis=0) + n_second * second.var(axis=0)) / max(freedom, 1))
    gap = first.mean(axis=0) - second.mean(axis=0)
    g = (1 - 3 / (4 * freedom - 1)) * np.divide(
        gap, pooled, out=np.full(len(gap), np.nan), where=pooled > 1e-12
    )
    return g, 1 / n_first + 1 / n_second + g**2 / (2 * (n_first + n_second))
