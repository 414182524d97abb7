"""The RBF support vector machine: its grid search, its fit, and its calibration."""

from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.errors import ConvergenceError
from markersift.kernels.svm import Scratch
from markersift.kernels.svm_sigmoid import fit_sigmoid
from markersift.learners.svm import COSTS, Solution, Tuner, class_pairs, scratch_for, solve, tuning_parts
from markersift.signature.rbf import RbfModel
from markersift.splits import assign_folds

GAMMAS = 2.0 ** np.arange(-5, 4, 2)
CALIBRATION_FOLDS = 4  # One fewer on a large table.
_LARGE_TABLE_ROWS = 1000
_LARGEST_FIXED_COST = 4

# A normal prior on the spread of a pair's log odds keeps the slope finite when the classes separate.
# Platt's softened targets do that too, but among many classes they make every prediction too timid.
_LOG_ODDS_SD = 5.0
_LEAST_VARIANCE = 0.01  # Decision values that barely vary must not be stretched to fill that spread.


class Setting(NamedTuple):
    cost: float
    gamma: float


def fit_rbf(Z: Floats, y: Ints, groups: Ints, prior: Floats, seed: int, *, search: bool) -> RbfModel:
    """Fit a one-against-one RBF SVM whose probabilities assume `prior`.

    Parameters
    ----------
    Z : ndarray of shape (n_samples, n_features)
        z-scores.
    prior : ndarray of shape (n_classes,)
        Covers every class. One that is absent from `y` gets a probability of about 0.
    search : bool
        Choose C and gamma by 4-fold search. Otherwise they follow from the shape of `Z`.
    """
    setting = _by_rule(*Z.shape)
    if search and np.ptp(y):
        setting = Grid(y, groups, prior, seed).best(squared_distances(Z, Z), Z.shape[1])
    return fit_at(setting, Z, y, groups, prior, seed)


def _by_rule(n_rows: int, n_features: int) -> Setting:
    """Few rows do better with a soft margin, and many rows to a feature with a narrow kernel and a softer one."""
    narrowing = float(np.clip(n_rows / (90 * n_features), 1, 3)) if n_rows > _LARGE_TABLE_ROWS else 1.0
    cost = float(np.clip(np.sqrt(n_rows / 100), 1, _LARGEST_FIXED_COST))
    return Setting(cost / narrowing**0.7, 0.75 * narrowing / n_features)


class Grid:
    """The 4-fold search for C and gamma. It starts from its last solutions when asked again."""

    def __init__(self, y: Ints, groups: Ints, prior: Floats, seed: int) -> None:
        present, codes = np.unique(y, return_inverse=True)
        parts = np.tile(tuning_parts(y, groups, np.arange(len(y)), seed), (len(GAMMAS) + 1, 1))
        self._tuner = Tuner(codes, len(present), parts, COSTS, _row_weights(y, prior), refit=False)
        self._step = 0

    def best(self, distances: Floats, n_features: int) -> Setting:
        """The fewest errors, weighted to the prior. Ties go to the smallest C, then the smallest gamma."""
        self._step += 1
        best = (np.inf, 0, 0.0)
        for k, gamma in enumerate([1 / n_features, *GAMMAS]):
            errors = self._tuner.run(np.exp(-gamma * distances), self._step, range(k, k + 1), best[0] + 1e-5)
            if (level := self._tuner.plan.chosen[k]) >= 0:
                best = min(best, (round(errors, 6), level, gamma))
        return Setting(float(COSTS[best[1]]), float(best[2]))


def fit_at(setting: Setting, Z: Floats, y: Ints, groups: Ints, prior: Floats, seed: int) -> RbfModel:
    """Fit and calibrate with a given C and gamma, holding the Gram matrix of one pair at a time."""
    present = np.unique(y)
    members = [np.flatnonzero(y == k) for k in present]
    cost = setting.cost * _row_weights(y, prior)
    # Not the folds of the search, on which the winning setting looks better than it is.
    large = len(y) > _LARGE_TABLE_ROWS
    part = assign_folds(y, groups, CALIBRATION_FOLDS - large, seed + 1)
    grams = _PairGrams([Z[rows] for rows in members], setting.gamma, large)
    work = scratch_for(grams.widest)
    coef = np.zeros((len(y), len(present) - 1))
    bias, slope, offset = np.zeros((3, len(present) * (len(present) - 1) // 2))
    for pair, (first, second) in enumerate(class_pairs(len(present))):
        rows = np.concatenate([members[first], members[second]])
        sign = np.where(y[rows] == present[first], 1.0, -1.0)
        gram = grams.of(first, second)
        solution = solve(gram, sign, cost[rows], work=work)
        coef[rows, np.where(sign > 0, second - 1, first)] = solution.coef
        held_out = _held_out_decisions(gram, sign, cost[rows], part[rows], solution, work)
        bias[pair], (slope[pair], offset[pair]) = solution.bias, _balanced_sigmoid(held_out, sign)
    # A class that is alone has no pair, and keeps one row to show that it was seen.
    support = [rows[coef[rows].any(axis=1)] if coef[rows].any() else rows[:1] for rows in members]
    kept = np.concatenate(support)
    return RbfModel(
        n_features=Z.shape[1],
        cost=setting.cost,
        gamma=setting.gamma,
        support=Z[kept].tolist(),
        support_sizes=np.bincount(y[kept], minlength=len(prior)).tolist(),
        coef=coef[kept].tolist(),
        bias=bias.tolist(),
        slope=slope.tolist(),
        offset=offset.tolist(),
        prior=np.asarray(prior, float).tolist(),
    )


def squared_distances(A: Floats, B: Floats, factor: float = 1.0) -> Floats:
    """Times `factor`. Two more columns let one matrix product add the squared lengths as well."""
    left = np.column_stack([-2 * A, np.einsum("ij,ij->i", A, A), np.ones(len(A))])
    right = np.column_stack([B, np.ones(len(B)), np.einsum("ij,ij->i", B, B)])
    return (factor * left) @ right.T


class _PairGrams:
    """Assembles each pair's Gram matrix in one buffer, computing a class's own block only once.

    If `rough`, the exponential is taken in single precision, which is several times faster. Among repeated
    or crowded rows its rounding would leave the matrix indefinite, so the diagonal gains as much as that
    can take away.
    """

    def __init__(self, classes: list[Floats], gamma: float, rough: bool) -> None:
        self._classes, self._gamma, self._dtype = classes, gamma, np.float32 if rough else np.float64
        self._own = [self._similarity(rows, rows) for rows in classes]
        self.widest = sum(sorted(map(len, classes))[-2:])
        self._buffer = np.empty(self.widest**2)
        self._ridge = rough * float(np.finfo(np.float32).eps)

    def _similarity(self, A: Floats, B: Floats) -> Floats:
        values = squared_distances(A, B, -self._gamma).astype(self._dtype, copy=False)
        return np.exp(values, out=values)

    def of(self, first: int, second: int) -> Floats:
        between = self._similarity(self._classes[first], self._classes[second])
        edge, width = len(between), sum(between.shape)
        gram = self._buffer[: width**2].reshape(width, width)
        gram[:edge, :edge], gram[:edge, edge:] = self._own[first], between
        gram[edge:, :edge], gram[edge:, edge:] = between.T, self._own[second]
        np.fill_diagonal(gram, 1 + width * self._ridge)
        return gram


def _row_weights(y: Ints, prior: Floats) -> Floats:
    """Weights of mean 1 under which the classes have the shares of the prior."""
    weight = np.asarray(prior, float)[y] / np.bincount(y)[y]
    return weight / weight.mean()


def _held_out_decisions(
    gram: Floats, sign: Floats, cost: Floats, part: Ints, whole: Solution, work: Scratch
) -> Floats:
    """Each row's decision value from a fit without its part, unless that part holds all of a class.

    Each class keeps its total cost in every fold. Otherwise, when C is small, the folds' decision values
    would have another scale and bias than those of the whole fit, to which the sigmoid is then applied.
    """
    decision, side = whole.decision.copy(), (sign > 0).astype(np.int64)
    for kept in part != np.unique(part)[:, None]:
        sizes = np.bincount(side, kept)
        if sizes.all():
            scale = kept * (np.bincount(side) / sizes)[side]
            start = whole.coef * scale
            mass = np.bincount(side, np.abs(start))
            start *= (mass.min() / mass)[side] if mass.all() else 0
            decision[~kept] = solve(gram, sign, cost * scale, start, work=work).decision[~kept]
    return decision


def _balanced_sigmoid(decision: Floats, sign: Floats) -> tuple[float, float]:
    """Platt's sigmoid with both classes given the same weight, so that any prior can be applied after."""
    side = (sign > 0).astype(np.int64)
    sizes = np.bincount(side)
    weight = (2 / np.sum(1 / sizes) / sizes)[side]
    variance = weight @ (decision - weight @ decision / weight.sum()) ** 2 / weight.sum()
    slope, offset = fit_sigmoid(decision, sign, weight, (variance + _LEAST_VARIANCE) / _LOG_ODDS_SD**2)
    if np.isnan(slope):
        raise ConvergenceError("The sigmoid that calibrates the SVM did not converge.")
    return slope, offset
