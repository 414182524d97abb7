"""From the linear SVMs of the internal folds to the features that go next (Duan et al. 2005).

The features that remain are the first columns of `X`; `columns` says which they were at the start.
"""

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.kernels.jit import kernel

# A weight this small beside its coefficients is rounding. Left in, it would have a mean / SD like any other.
_ROUNDING = 1e-12

_FAST = {"reassoc", "contract", "nsz"}


@kernel(fastmath=_FAST, _nrt=False)
def _add_squared_weights(
    X: Floats, rows: Ints, coef: Floats, total: Floats, weights: Floats, support: Ints
) -> None:
    """Add the squares of one SVM's unit weight vector to `total`."""
    count, mass = 0, 0.0
    for t in range(len(coef)):
        support[count] = t
        count += coef[t] != 0
        mass += abs(coef[t])
    for j in range(len(total)):
        weights[j] = 0.0
    for k in range(0, count - 3, 4):
        s, t, u, v = support[k], support[k + 1], support[k + 2], support[k + 3]
        a, b, c, d = X[rows[s]], X[rows[t]], X[rows[u]], X[rows[v]]
        wa, wb, wc, wd = coef[s], coef[t], coef[u], coef[v]
        for j in range(len(total)):
            weights[j] += wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j]
    for k in range(count - count % 4, count):
        a, wa = X[rows[support[k]]], coef[support[k]]
        for j in range(len(total)):
            weights[j] += wa * a[j]
    length = 0.0
    for j in range(len(total)):
        weights[j] = weights[j] * weights[j] if abs(weights[j]) > _ROUNDING * mass else 0.0
        length += weights[j]
    scale = 1 / length if length > 0 else 0.0
    for j in range(len(total)):
        total[j] += scale * weights[j]


@kernel(fastmath=_FAST)
def score_features(X: Floats, n_left: int, rows: Ints, starts: Ints, coefs: Floats, chosen: Ints) -> Floats:
    """Mean / SD over the folds of the squared unit weights, summed over pairs; with one fold, the mean.

    `rows` and `starts` are those of `Pairs`, `coefs` of `Search` and `chosen` of `Plan`, in `svm_search`.
    """
    n_folds = len(chosen)
    squares, weights, support = np.zeros((n_folds, n_left)), np.empty(n_left), np.empty(len(rows), np.int64)
    for pair in range(len(starts) - 1):
        start, stop = starts[pair], starts[pair + 1]
        for fold in range(n_folds):
            coef = coefs[fold, -1, chosen[fold]][start:stop]
            _add_squared_weights(X, rows[start:stop], coef, squares[fold], weights, support)
    score, spread = np.zeros(n_left), np.zeros(n_left)
    for fold in range(n_folds):
        for j in range(n_left):
            score[j] += squares[fold, j] * (1 / n_folds)
    if n_folds > 1:
        for fold in range(n_folds):
            for j in range(n_left):
                spread[j] += (squares[fold, j] - score[j]) ** 2
        for j in range(n_left):
            score[j] = score[j] / np.sqrt(spread[j] / (n_folds - 1)) if score[j] > 0 else 0.0
    return score


@kernel()
def drop_weakest(X: Floats, columns: Ints, score: Floats, gram: Floats) -> None:
    """Swap the lowest-scoring feature, the last in `columns` if tied, to the end and downdate `gram`."""
    weakest, last = 0, len(score) - 1
    for j in range(len(score)):
        if score[j] <= score[weakest] and (score[j] < score[weakest] or columns[j] > columns[weakest]):
            weakest = j
    columns[weakest], columns[last] = columns[last], columns[weakest]
    values = np.empty(len(X))
    for s in range(len(X)):
        values[s], X[s, weakest] = X[s, weakest], X[s, last]
    for s in range(len(X)):
        row, value = gram[s], values[s]
        for t in range(len(X)):
            row[t] -= value * values[t]
