"""One-against-rest learners of the hinge loss that take a row at a time, all classes in the same pass.

Stochastic gradient descent uses Bottou's schedule, 1 / (alpha * t). Its shrinkage telescopes: the weights
after step t are the sum of the violating rows, signed, over alpha * t. So only that sum is kept.
Passive-aggressive is PA-I of Crammer et al. 2006, with C = 1.
"""

from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.kernels.jit import kernel

ALPHA = 1e-4
# The t at which the rate is scikit-learn's first, alpha ** -0.25.
FIRST_STEP = ALPHA**-0.75
TOLERANCE = 1e-3
PATIENCE = 5
BATCH = 4


class Separators(NamedTuple):
    """For each of the classes `positive`, a plane and how its training stands.

    Attributes
    ----------
    sums : ndarray of shape (n_planes, n_features)
        The weights, but for the factor 1 / (alpha * last_step) of gradient descent.
    stalled : ndarray of shape (n_planes,)
        Epochs in a row in which the objective has not improved on `best`.
    """

    positive: Ints
    sums: Floats
    squared_length: Floats
    intercept: Floats
    last_step: Floats
    best: Floats
    stalled: Floats


@kernel()
def run_epochs(
    X: Floats, y: Ints, row_squares: Floats, orders: Ints, model: Separators, aggressive: bool
) -> bool:
    """Pass over the rows in each of `orders`. Return whether every plane has stopped improving."""
    objective, products = np.empty(len(model.sums)), np.empty(BATCH)
    for order in orders:
        objective[:] = 0
        for first in range(0, len(order), BATCH):
            rows = order[first : first + BATCH]
            for k in range(len(objective)):
                if model.stalled[k] < PATIENCE:
                    objective[k] += _learn(X, y, row_squares, rows, model, k, aggressive, products)
        finished = True
        for k in range(len(objective)):
            if model.stalled[k] < PATIENCE:
                improved = objective[k] <= model.best[k] - TOLERANCE * len(order)
                model.stalled[k] = 0 if improved else model.stalled[k] + 1
                model.best[k] = min(model.best[k], objective[k])
            finished &= model.stalled[k] == PATIENCE
        if finished:
            return True
    return False


@kernel(forceinline=True, _nrt=False)
def _learn(
    X: Floats,
    y: Ints,
    row_squares: Floats,
    rows: Ints,
    model: Separators,
    k: int,
    aggressive: bool,
    products: Floats,
) -> float:
    """Update plane `k` from each of a few rows, and return their part of its objective."""
    sums, objective, stale = model.sums[k], 0.0, True
    for t, i in enumerate(rows):
        if stale:
            _products(sums, X, rows, products)
        sign = 1.0 if y[i] == model.positive[k] else -1.0
        scale = 1.0 if aggressive else 1 / (ALPHA * model.last_step[k])
        model.last_step[k] += 1
        loss = 1 - sign * (scale * products[t] + model.intercept[k])
        objective += max(loss, 0.0) + (0.0 if aggressive else ALPHA / 2 * scale**2 * model.squared_length[k])
        stale = loss >= 0 and not (aggressive and row_squares[i] == 0)
        if stale:
            amount = sign * min(1.0, loss / row_squares[i]) if aggressive else sign
            model.intercept[k] += amount if aggressive else amount / (ALPHA * model.last_step[k])
            model.squared_length[k] += amount * (2 * products[t] + amount * row_squares[i])
            for j in range(len(sums)):
                sums[j] += np.float32(amount) * X[i, j]
    return objective


@kernel(forceinline=True, _nrt=False, fastmath={"reassoc", "contract"})
def _products(sums: Floats, X: Floats, rows: Ints, products: Floats) -> None:
    """With four rows at once, a separator comes from the slower cache a quarter as often."""
    last = len(rows) - 1
    a, b, c, d = X[rows[0]], X[rows[min(1, last)]], X[rows[min(2, last)]], X[rows[last]]
    with_a = with_b = with_c = with_d = np.float32(0)
    for j in range(len(sums)):
        with_a += sums[j] * a[j]
        with_b += sums[j] * b[j]
        with_c += sums[j] * c[j]
        with_d += sums[j] * d[j]
    products[0], products[1], products[2], products[3] = with_a, with_b, with_c, with_d
