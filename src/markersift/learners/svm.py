"""Support vector machines on a Gram matrix: two classes, one against one, and with C tuned."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.errors import ConvergenceError
from markersift.kernels import svm, svm_search
from markersift.splits import assign_folds

COSTS = 2.0 ** np.arange(-5, 14, 2)
TUNING_FOLDS = 4
TOLERANCE = 1e-3  # libsvm's
REFIT_TOLERANCE = 1e-6  # The weakest weights, which decide what is eliminated, are lost in libsvm's.
MOST_FREE = 1500  # A problem with more free rows is left to SMO, rather than factor their Hessian.
_BLOCK_VALUES_A_CALL = 2**21  # Large problems return to Python after each search, so Ctrl-C is heard.


class Solution(NamedTuple):
    """A two-class SVM. `coef` is alpha * sign, and `decision` is gram @ coef + bias."""

    coef: Floats
    bias: float
    decision: Floats


class OneAgainstOne(NamedTuple):
    """An SVM for each pair of classes, in the order (0, 1), (0, 2), ...; positive favours the first.

    `coef` has shape (n_pairs, n_samples), so the linear weights are `coef @ X`.
    """

    classes: Ints
    coef: Floats
    bias: Floats

    def decisions(self, similarity: Floats) -> Floats:
        """Kernel values of shape (n_new, n_samples) to decision values of shape (n_new, n_pairs)."""
        return similarity @ self.coef.T + self.bias

    def predict(self, similarity: Floats) -> Ints:
        """The class that wins most pairs; the first, if several do."""
        winners = np.where(self.decisions(similarity) > 0, *self.classes.T)
        return np.argmax([np.sum(winners == k, axis=1) for k in range(self.classes.max() + 1)], axis=0)


def class_pairs(n_classes: int) -> Ints:
    return np.array(list(combinations(range(n_classes), 2)), np.int64).reshape(-1, 2)


def scratch_for(width: int) -> svm.Scratch:
    """Working memory for problems of up to `width` rows."""
    side = min(width + 1, MOST_FREE) | 1  # odd, so that rows do not share cache sets
    lower, upper, residual, diagonal, applied, change, slope, direction = np.zeros((8, width + 4))
    moved, free = np.zeros((2, width + 4), np.int64)
    return svm.Scratch(
        lower,
        upper,
        residual,
        diagonal,
        applied,
        change,
        moved,
        free,
        slope,
        direction,
        np.empty((side, side)),
    )


def _unconverged() -> ConvergenceError:
    return ConvergenceError(
        "The SVM did not converge, from a warm start or a cold one. If --cost is set, lower it."
    )


def solve(
    gram: Floats,
    sign: Floats,
    cost: float | Floats,
    start: Floats | None = None,
    tolerance: float = TOLERANCE,
    work: svm.Scratch | None = None,
) -> Solution:
    """Fit two classes, marked +1 and -1 in `sign`.

    `cost` is C, or a C for each row; a row with 0 is held out, and still gets a decision value.
    `start` must lie within the bounds and sum to 0.
    """
    sign = np.ascontiguousarray(sign, np.float64)
    coef = np.zeros(len(sign)) if start is None else start.astype(np.float64)
    work = work or scratch_for(len(sign))
    gram = np.ascontiguousarray(gram, np.float64)
    work.diagonal[: len(sign)] = gram.diagonal()
    bias = svm.solve(gram, sign, np.full(len(sign), cost, np.float64), coef, work, tolerance)
    decision = sign - work.residual[: len(sign)] + bias
    if not np.isfinite(decision).all():
        raise _unconverged()
    return Solution(coef, bias, decision)


def fit_one_against_one(
    gram: Floats, y: Ints, n_classes: int, cost: float = 1.0, tolerance: float = TOLERANCE
) -> OneAgainstOne:
    """What `SVC(kernel="precomputed")` fits. A class that is absent from `y` loses all its pairs."""
    classes = class_pairs(n_classes)
    coef, bias = np.zeros((len(classes), len(y))), np.zeros(len(classes))
    for pair, (first, second) in enumerate(classes):
        rows = np.flatnonzero((y == first) | (y == second))
        block = gram if len(rows) == len(y) else gram[np.ix_(rows, rows)]
        coef[pair, rows], bias[pair], _ = solve(
            block, np.where(y[rows] == first, 1, -1), cost, None, tolerance
        )
    return OneAgainstOne(classes, coef, bias)


def tuning_parts(y: Ints, groups: Ints, rows: Ints, seed: int) -> Ints:
    """The tuning fold of each of `rows`, with every other row outside."""
    part = np.full(len(y), svm_search.OUTSIDE)
    part[rows] = assign_folds(y[rows], groups[rows], TUNING_FOLDS, seed)
    return part


class Tuner:
    """Searches for the C of one-against-one SVMs, on a Gram matrix that changes a little at each step.

    There is a search for each row of `parts` (see `tuning_parts`), and its solutions at one step are its
    warm starts at the next. With `refit`, each search ends with a fit on all its rows.
    """

    def __init__(
        self, y: Ints, n_classes: int, parts: Ints, costs: Floats, weight: Floats, *, refit: bool
    ) -> None:
        self.pairs = _lay_out_pairs(y, n_classes, weight)
        self.plan = svm_search.Plan(costs, TOLERANCE, refit, REFIT_TOLERANCE, np.zeros(len(parts), np.int64))
        n_slots = TUNING_FOLDS + 1 if len(costs) > 1 else 1
        n_pairs, length = len(self.pairs.classes), len(self.pairs.rows)
        parts = np.where(self.pairs.sign != 0, parts.take(self.pairs.rows, axis=1), svm_search.OUTSIDE)
        self.searches = svm_search.Search(
            # With one cost there is only the last slot, which must find no part to hold out.
            part=parts if n_slots > 1 else np.where(parts == svm_search.OUTSIDE, parts, 1),
            coefs=np.zeros((len(parts), n_slots, len(costs), length)),
            solved_at=np.full((len(parts), n_slots, len(costs), n_pairs), np.iinfo(np.int64).min),
            latest=np.zeros((len(parts), n_slots, n_pairs), np.int64),
        )
        self._tally = svm_search.Tally(
            bias=np.zeros((n_slots, n_pairs)),
            settled=np.zeros((n_slots, n_pairs), bool),
            lost=np.zeros((n_slots, length), bool),
            errors=np.zeros(n_slots),
            judged=np.zeros(len(y), bool),
            votes=np.zeros(n_classes, np.int64),
        )
        self._work = scratch_for(int(np.diff(self.pairs.starts).max()))

    def run(self, gram: Floats, step: int, which: range, to_beat: float = np.inf) -> float:
        """Run some searches into `plan.chosen`, which gets -1 where no C has errors under `to_beat`.

        Returns the errors of the last.
        """
        svm_search.gather_blocks(gram, self.pairs)
        stride, errors = max(1, _BLOCK_VALUES_A_CALL // len(self.pairs.blocks)), 0.0
        for first in which[::stride]:
            span = first, min(first + stride, which.stop)
            errors = svm_search.run_searches(
                gram, self.pairs, self.searches, self._tally, self._work, self.plan, span, step, to_beat
            )
            if math.isnan(errors):
                raise _unconverged()
        return errors


def _lay_out_pairs(y: Ints, n_classes: int, weight: Floats) -> svm_search.Pairs:
    classes = class_pairs(n_classes)
    members = [np.flatnonzero(y == k) for k in range(n_classes)]
    rows, signs = [], []
    for first, second in classes:
        sizes = len(members[first]), len(members[second])
        padding = np.zeros(-sum(sizes) % svm_search.LANES, np.int64)
        rows.append(np.concatenate([members[first], members[second], padding]))
        signs.append(np.repeat([1.0, -1.0, 0.0], [*sizes, len(padding)]))
    widths = np.array([0, *map(len, rows)])
    return svm_search.Pairs(
        labels=y.astype(np.int64),
        classes=classes,
        starts=np.cumsum(widths),
        rows=np.concatenate(rows),
        sign=np.concatenate(signs),
        weight=weight[np.concatenate(rows)],
        block_starts=np.cumsum(widths**2),
        blocks=np.empty(np.sum(widths**2)),
        diagonals=np.empty(np.sum(widths)),
    )
