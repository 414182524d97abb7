"""The ensemble's five linear classifiers, with scikit-learn's default settings.

Each is blind to a rotation of the features and keeps its weights in the span of the rows. A wide table
is therefore rotated into as many columns as it has rows, once for all five.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.kernels.online import ALPHA, FIRST_STEP, Separators, run_epochs
from markersift.learners import svm
from markersift.learners.lbfgs import descend
from markersift.learners.training import Fitted, Training, classes_from, coefficient_importance

LOGISTIC_STEPS = 100
LOGISTIC_TOLERANCE = 1e-4
MOST_EPOCHS = 1000
_EPOCHS_PER_CALL = 25
_FIRST_WORKING_SET = 64
_CHUNK_VALUES = 2**21


class Hyperplanes(NamedTuple):
    """`weights` has shape (n_planes, n_features)."""

    weights: Floats
    intercept: Floats


def one_against_rest(planes: Hyperplanes, Z: Floats, n_classes: int) -> Ints:
    return classes_from(Z @ planes.weights.T + planes.intercept)


def one_against_one(planes: Hyperplanes, Z: Floats, n_classes: int) -> Ints:
    return svm.OneAgainstOne(svm.class_pairs(n_classes), *planes).predict(Z)


@dataclass(frozen=True)
class LinearLearner:
    """`solve` takes rows, their classes, the number of classes and a seed."""

    solve: Callable[[Floats, Ints, int, int], Hyperplanes]
    decide: Callable[[Hyperplanes, Floats, int], Ints] = one_against_rest

    def __call__(self, training: Training, trees: int, seed: int) -> Fitted:
        planes, n_classes = self.hyperplanes(training, seed), training.n_classes
        return Fitted(coefficient_importance(planes.weights), lambda Z: self.decide(planes, Z, n_classes))

    def hyperplanes(self, training: Training, seed: int) -> Hyperplanes:
        Z, y = training.Z, training.y
        if Z.shape[1] <= len(Z):
            return self.solve(Z, y, training.n_classes, seed)
        rotated, to_rows = training.derived(_rotation)
        weights, intercept = self.solve(rotated, y, training.n_classes, seed)
        return Hyperplanes((weights @ to_rows).astype(np.float32) @ Z, intercept)


def _rotation(training: Training) -> tuple[Floats, Floats]:
    """A square table with the same inner products, and the map from its weights to shares of the rows."""
    gram = _inner_products(training.Z)
    # Centred rows are linearly dependent, and Cholesky's factor needs them not quite so.
    gram[np.diag_indices_from(gram)] += 1e-9 * (1 + gram.diagonal().mean())
    lower = np.linalg.cholesky(gram)
    return lower.astype(np.float32), np.linalg.inv(lower)


def _inner_products(rows: Floats) -> Floats:
    """`rows @ rows.T` in double precision, without a double copy of them all."""
    products = np.zeros((len(rows), len(rows)))
    width = max(1024, _CHUNK_VALUES // len(rows))
    for start in range(0, rows.shape[1], width):
        chunk = rows[:, start : start + width].astype(np.float64)
        products += chunk @ chunk.T
    return products


def _positive_classes(n_classes: int) -> Ints:
    """Two classes need only one plane."""
    return np.arange(n_classes == 2, n_classes)


def ridge(X: Floats, y: Ints, n_classes: int, seed: int) -> Hyperplanes:
    """Least squares on targets of -1 and 1, with a penalty of 1."""
    targets = np.where(y == _positive_classes(n_classes)[:, None], 1.0, -1.0)
    mean, mean_target = X.mean(axis=0, dtype=np.float64), targets.mean(axis=1)
    scatter = _inner_products(X.T) - len(X) * np.outer(mean, mean) + np.eye(len(mean))
    weights = np.linalg.solve(scatter, ((targets - mean_target[:, None]) @ X).T).T
    return Hyperplanes(weights, mean_target - weights @ mean)


def logistic(X: Floats, y: Ints, n_classes: int, seed: int) -> Hyperplanes:
    """Multinomial regression with C = 1. Of two classes, the first keeps a score of 0."""
    free, own = slice(int(n_classes == 2), None), (np.arange(len(y)), y)

    def objective(point: Floats) -> tuple[float, Floats]:
        weights, scores = point[:, :-1], np.zeros((len(y), n_classes), np.float32)
        scores[:, free] = X @ weights.T.astype(np.float32) + point[:, -1].astype(np.float32)
        scores -= scores.max(axis=1, keepdims=True)
        # The floor keeps subnormal numbers, which are slow, out of the product below.
        residuals = np.exp(np.maximum(scores, -40))
        totals = residuals.sum(axis=1, dtype=np.float64)
        residuals /= totals.astype(np.float32)[:, None]
        residuals[own] -= 1
        loss = (np.log(totals) - scores[own]).sum() + np.vdot(weights, weights) / 2
        gradient = np.column_stack([residuals[:, free].T @ X + weights, residuals[:, free].sum(axis=0)])
        return loss / len(y), gradient / len(y)

    start = np.zeros((len(_positive_classes(n_classes)), X.shape[1] + 1))
    # With a few single-precision columns, BLAS now and then sets this flag though all values are finite.
    with np.errstate(invalid="ignore"):
        point = descend(objective, start, LOGISTIC_STEPS, LOGISTIC_TOLERANCE)
    return Hyperplanes(point[:, :-1], point[:, -1])


def sgd(X: Floats, y: Ints, n_classes: int, seed: int) -> Hyperplanes:
    return _learn_online(X, y, n_classes, seed, aggressive=False)


def passive_aggressive(X: Floats, y: Ints, n_classes: int, seed: int) -> Hyperplanes:
    return _learn_online(X, y, n_classes, seed, aggressive=True)


def _learn_online(X: Floats, y: Ints, n_classes: int, seed: int, aggressive: bool) -> Hyperplanes:
    positive, rng = _positive_classes(n_classes), np.random.default_rng(seed)
    # Whole vectors of columns spare each product a slow scalar tail.
    width, X = X.shape[1], np.pad(X, ((0, 0), (0, -X.shape[1] % 32)))
    model = Separators(
        positive,
        sums=np.zeros((len(positive), X.shape[1]), np.float32),
        squared_length=np.zeros(len(positive)),
        intercept=np.zeros(len(positive)),
        last_step=np.full(len(positive), FIRST_STEP - 1),
        best=np.full(len(positive), np.inf),
        stalled=np.zeros(len(positive)),
    )
    row_squares, orders = np.einsum("ij,ij->i", X, X), np.tile(np.arange(len(y)), (_EPOCHS_PER_CALL, 1))
    for _ in range(MOST_EPOCHS // _EPOCHS_PER_CALL):
        if run_epochs(X, y, row_squares, rng.permuted(orders, axis=1, out=orders), model, aggressive):
            break
    sums = model.sums[:, :width]
    return Hyperplanes(sums if aggressive else sums / (ALPHA * model.last_step[:, None]), model.intercept)


def svc(X: Floats, y: Ints, n_classes: int, seed: int) -> Hyperplanes:
    """A linear SVM with C = 1 for each pair of classes."""
    weights, intercept = [], []
    for first, second in svm.class_pairs(n_classes):
        rows = np.flatnonzero((y == first) | (y == second))
        plane = _widest_margin(X[rows], np.where(y[rows] == first, 1.0, -1.0))
        weights.append(plane[0])
        intercept.append(plane[1])
    return Hyperplanes(np.array(weights), np.array(intercept))


def _widest_margin(X: Floats, sign: Floats) -> tuple[Floats, float]:
    """Solve on a working set that takes in the worst rows until all others clear the margin.

    Few rows support a plane, so this spares most of the Gram matrix (Vapnik's chunking).
    """
    coef = np.zeros(len(X))
    working = _nearest_the_other_class(X, sign)
    while True:
        rows = X[working].astype(np.float64)
        solution = svm.solve(rows @ rows.T, sign[working], 1.0, coef[working])
        coef[working], weights = solution.coef, solution.coef @ rows
        margins = sign * (X @ weights.astype(np.float32) + solution.bias)
        margins[working] = np.inf
        n_violating = np.count_nonzero(margins < 1 - svm.TOLERANCE)
        if not n_violating:
            return weights, solution.bias
        working = np.concatenate([working, np.argsort(margins)[: min(n_violating, len(working))]])


def _nearest_the_other_class(X: Floats, sign: Floats) -> Ints:
    """Some rows of each class, by their place on the line between the two means."""
    if len(X) <= 4 * _FIRST_WORKING_SET:
        return np.arange(len(X))
    direction = (sign - sign.mean()).astype(np.float32) @ X
    order = np.argsort(sign * (X @ direction))
    return np.concatenate([order[sign[order] == side][: _FIRST_WORKING_SET // 2] for side in (1, -1)])
