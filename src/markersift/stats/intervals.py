"""95% score intervals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from markersift.arrays import Ints

Z95 = 1.959963984540054


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


UNDEFINED = Interval(np.nan, np.nan, np.nan)


def wilson(share: float, n: float) -> Interval:
    """Wilson's interval for a proportion of n trials."""
    if not n > 0 or np.isnan(share):
        return UNDEFINED
    pull = Z95**2 / n
    middle = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return Interval(
        float(share), float(np.clip(middle - half, 0, share)), float(np.clip(middle + half, share, 1))
    )


def balanced_sample_size(patients: Ints) -> float:
    """The number of trials whose proportion is as variable as the mean of these classes' recalls."""
    present = patients[patients > 0]
    return float(len(present) ** 2 / np.sum(1 / present))


def auc_variance(auc: float, n_positive: float, n_negative: float) -> float:
    """Hanley and McNeil's variance, made symmetric in the two classes (Newcombe 2006, method 5)."""
    half = (n_positive + n_negative) / 2
    spread = 1 + (half - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    return auc * (1 - auc) * spread / (n_positive * n_negative)


def score_interval(estimate: float, variance: Callable[[float], float]) -> Interval:
    """The values in [0, 1] that lie within 1.96 of their own standard errors of the estimate."""
    if np.isnan(estimate):
        return UNDEFINED
    bounds = []
    for outside in (0.0, 1.0):
        inside = estimate
        for _ in range(40):
            middle = (inside + outside) / 2
            if (middle - estimate) ** 2 <= Z95**2 * variance(middle):
                inside = middle
            else:
                outside = middle
        bounds.append(float(inside))
    return Interval(float(estimate), *bounds)
