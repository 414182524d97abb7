"""Platt's sigmoid, which turns an SVM's held-out decision values into probabilities."""

import numpy as np

from markersift.arrays import Floats
from markersift.kernels.jit import kernel

# A negative slope would learn the artefact that held-out noise looks like the other class. The floor is
# above 0 so that samples keep the order of their decision values.
LEAST_SLOPE = 1e-3
_MOST_TRIALS = 500


@kernel()
def _newton_step(
    decision: Floats, sign: Floats, weight: Floats, penalty: float, slope: float, offset: float
) -> tuple[float, float, float]:
    """The loss at a point, and the step from it in slope and offset."""
    loss, by_slope, by_offset = penalty * slope**2 / 2, penalty * slope, 0.0
    curve_slope, curve_both, curve_offset = penalty, 0.0, 1e-12
    for t in range(len(decision)):
        margin = sign[t] * (slope * decision[t] + offset)
        odds = np.exp(-abs(margin))
        error = -sign[t] * weight[t] * (odds if margin > 0 else 1.0) / (1 + odds)
        spread = weight[t] * odds / (1 + odds) ** 2
        loss += weight[t] * (np.log1p(odds) - min(margin, 0.0))
        by_slope += error * decision[t]
        by_offset += error
        curve_slope += spread * decision[t] ** 2
        curve_both += spread * decision[t]
        curve_offset += spread
    lean = curve_both / curve_offset
    slope_step = max(-(by_slope - lean * by_offset) / (curve_slope - lean * curve_both), LEAST_SLOPE - slope)
    return loss, slope_step, -by_offset / curve_offset - lean * slope_step


@kernel()
def fit_sigmoid(decision: Floats, sign: Floats, weight: Floats, penalty: float) -> tuple[float, float]:
    """The slope and offset that minimise the weighted log loss plus penalty * slope^2 / 2, or NaN."""
    slope, offset = LEAST_SLOPE, 0.0
    loss, slope_step, offset_step = np.inf, 0.0, 0.0
    for _ in range(_MOST_TRIALS):
        trial = _newton_step(decision, sign, weight, penalty, slope + slope_step, offset + offset_step)
        if trial[0] <= loss:
            slope, offset = slope + slope_step, offset + offset_step
            loss, slope_step, offset_step = trial
        else:
            slope_step, offset_step = slope_step / 2, offset_step / 2
        if abs(slope_step) <= 1e-4 * slope and abs(offset_step) <= 1e-4:
            return slope + slope_step, offset + offset_step
    return np.nan, np.nan
