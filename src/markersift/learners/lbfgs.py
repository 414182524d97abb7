"""Limited-memory BFGS (Nocedal 1980). Importing SciPy's takes longer than all the fits on a small table."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from markersift.arrays import Floats

Step: TypeAlias = tuple[Floats, Floats, float]  # a move, the change in gradient, and their dot product

_MEMORY = 10
_MOST_TRIALS = 20


def descend(
    objective: Callable[[Floats], tuple[float, Floats]], point: Floats, steps: int, tolerance: float
) -> Floats:
    """Go down a convex objective, which gives its value and gradient, until no slope exceeds `tolerance`."""
    value, gradient = objective(point)
    history: deque[Step] = deque(maxlen=_MEMORY)
    for _ in range(steps):
        if np.abs(gradient).max() <= tolerance:
            break
        move = -_times_inverse_hessian(gradient, history)
        for _ in range(_MOST_TRIALS):
            new_value, new_gradient = objective(point + move)
            if new_value <= value + 1e-4 * np.vdot(move, gradient):
                break
            move /= 3
        else:
            # What is left to gain is lost in the objective's rounding.
            break
        change = new_gradient - gradient
        if (curvature := float(np.vdot(move, change))) > 0:
            history.append((move, change, curvature))
        point, value, gradient = point + move, new_value, new_gradient
    return point


def _times_inverse_hessian(gradient: Floats, history: Sequence[Step]) -> Floats:
    if not history:
        return gradient / np.linalg.norm(gradient)
    _, change, curvature = history[-1]
    scale = curvature / np.vdot(change, change)
    return two_loops(gradient, history, lambda direction: direction * scale)


def two_loops(gradient: Floats, history: Sequence[Step], first_guess: Callable[[Floats], Floats]) -> Floats:
    """The gradient times the inverse Hessian: a first guess at that product, corrected by past steps."""
    direction, shares = gradient.copy(), []
    for move, change, curvature in reversed(history):
        shares.append(np.vdot(move, direction) / curvature)
        direction -= shares[-1] * change
    direction = first_guess(direction)
    for (move, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction += (share - np.vdot(change, direction) / curvature) * move
    return direction
