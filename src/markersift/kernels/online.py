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
BATCH = 4


class Separators(NamedTuple):
    """For each of the classes `positive`: a sum of rows, its squared length, and an intercept."""

    positive: Ints
    sums: Floats
    squared_length: Floats
    intercept: Floats


@kernel(forceinline=True, fastmath={"reassoc", "contract"})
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


@kernel()
def run_epoch(
    X: Floats,
    y: Ints,
    row_squares: Floats,
    order: Ints,
    model: Separators,
    active: Ints,
    first_step: float,
    aggressive: bool,
    objective: Floats,
) -> None:
    """Pass once over the rows for the `active` separators, adding up each one's `objective`."""
    products = np.empty(BATCH)
    for first in range(0, len(order), BATCH):
        rows = order[first : first + BATCH]
        for k in active:
            sums, stale = model.sums[k], True
            for t, i in enumerate(rows):
                if stale:
                    _products(sums, X, rows, products)
                step, sign = first_step + first + t, 1.0 if y[i] == model.positive[k] else -1.0
                scale = 1.0 if aggressive else 1 / (ALPHA * (step - 1))
                loss = 1 - sign * (scale * products[t] + model.intercept[k])
                objective[k] += max(loss, 0.0)
                if not aggressive:
                    objective[k] += ALPHA / 2 * scale**2 * model.squared_length[k]
                stale = loss >= 0 and not (aggressive and row_squares[i] == 0)
                if stale:
                    amount = sign * min(1.0, loss / row_squares[i]) if aggressive else sign
                    model.intercept[k] += amount if aggressive else amount / (ALPHA * step)
                    model.squared_length[k] += amount * (2 * products[t] + amount * row_squares[i])
                    for j in range(len(sums)):
                        sums[j] += np.float32(amount) * X[i, j]
