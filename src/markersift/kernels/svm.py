"""The support vector machine: one solver on a Gram matrix.

With `coef` = alpha * sign, the dual is to maximise sign @ coef - coef @ gram @ coef / 2 within a box,
subject to sum(coef) = 0. Its gradient is `residual` = sign - gram @ coef. As in libsvm, a solution has
converged when no coefficient that can rise has a residual more than `tolerance` above one that can fall.

A row that is held out has the box [0, 0]. So all folds share one matrix, no submatrix is copied, and
the residual gives the held-out decision values for nothing.

SMO (Fan, Chen and Lin 2005) does the easy solves. It crawls when C is large and the matrix has low rank,
so once it has cost about as much as they would, active-set Newton steps (Scheinberg 2006) take over.
"""

from typing import Any, NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.kernels.jit import kernel

_ROW_BITS = 2**20 - 1
_NONE = -(2**63)
_RIDGE = 1e-11
_ROUNDING = 1e-12
_MOST_MAGNITUDE = 1e13  # Beyond this, rounding in the residual could pass for convergence.
_ROUNDS = 200

# Nothing here allocates, and counting references to array views would cost as much as a warm solve.
OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_entry = kernel(**OPTIONS)
_inner = kernel(**OPTIONS, no_cpython_wrapper=True)
_inline = kernel(**OPTIONS, no_cpython_wrapper=True, forceinline=True)


class Scratch(NamedTuple):
    """Working memory for problems of up to some width."""

    lower: Floats
    upper: Floats
    residual: Floats
    diagonal: Floats
    applied: Floats  # the coefficients that `residual` reflects
    change: Floats
    moved: Ints
    free: Ints  # rows off their bounds; the first is the pivot, which moves to keep the sum at 0
    slope: Floats  # the residual of each free row, up to a constant
    direction: Floats
    factor: Floats  # Cholesky factor of the Hessian of free[1:]; its side limits the Newton steps


# Sequential minimal optimisation


@_inline
def _key(value: float, row: int) -> int:
    """An integer that sorts as `value` does and ends in `row`: a maximum vectorises, an argmax does not."""
    bits = int(np.float64(value).view(np.int64))
    return ((bits ^ ((bits >> 63) & ~_NONE)) & ~_ROW_BITS) | row


@_inline
def _extremes(coef: Floats, work: Scratch) -> tuple[int, int]:
    """The row with the highest residual that can rise and the lowest that can fall, or -1."""
    residual, lower, upper = work.residual, work.lower, work.upper
    top = bottom = _NONE
    for t in range(len(coef)):
        rising, falling = _key(residual[t], t), _key(-residual[t], t)
        top = max(top, rising if coef[t] < upper[t] else _NONE)
        bottom = max(bottom, falling if coef[t] > lower[t] else _NONE)
    return (-1 if top == _NONE else top & _ROW_BITS), (-1 if bottom == _NONE else bottom & _ROW_BITS)


@_inline
def _partner(gram: Floats, coef: Floats, work: Scratch, i: int, tolerance: float, ridge: float) -> int:
    """The row whose fall gains most as row i rises, or -1 if none violates the tolerance."""
    residual, lower, diagonal, row = work.residual, work.lower, work.diagonal, gram[i]
    top, own = residual[i], diagonal[i] + ridge
    best = 0
    for t in range(len(coef)):
        gap = top - residual[t]
        gain = int(np.float64(gap * gap / abs(own + diagonal[t] - 2 * row[t])).view(np.int64))
        best = max(best, (gain & ~_ROW_BITS) | t if (coef[t] > lower[t]) & (gap > tolerance) else 0)
    return best & _ROW_BITS if best else -1


@_inner
def _smo(gram: Floats, coef: Floats, work: Scratch, steps: int, tolerance: float, ridge: float) -> bool:
    """Take up to `steps` steps on two rows at a time, and say whether they converged."""
    residual, lower, upper = work.residual, work.lower, work.upper
    i = _extremes(coef, work)[0]
    for _ in range(steps):
        j = _partner(gram, coef, work, i, tolerance, ridge) if i >= 0 else -1
        if j < 0:
            return True
        rising, falling = gram[i], gram[j]
        headroom, legroom = upper[i] - coef[i], coef[j] - lower[j]
        curvature = abs(rising[i] + falling[j] - 2 * rising[j] + ridge)
        step = min((residual[i] - residual[j]) / curvature, headroom, legroom)
        coef[i] = upper[i] if step == headroom else coef[i] + step
        coef[j] = lower[j] if step == legroom else coef[j] - step
        top = _NONE
        for t in range(len(coef)):
            value = residual[t] - step * (rising[t] - falling[t])
            residual[t] = value
            key = _key(value, t)
            top = max(top, key if coef[t] < upper[t] else _NONE)
        i = top & _ROW_BITS
    return False


# Newton steps on the free rows


@_inner
def _update_residual(gram: Floats, coef: Floats, work: Scratch) -> None:
    """Account for the coefficients that differ from `applied`, four rows of the matrix to a pass."""
    residual, applied, change, moved = work.residual, work.applied, work.change, work.moved
    count = 0
    for t in range(len(coef)):
        moved[count], change[count] = t, coef[t] - applied[t]
        count += coef[t] != applied[t]
        applied[t] = coef[t]
    for k in range(count, count + 3):
        moved[k], change[k] = 0, 0.0
    for k in range(0, count, 4):
        a, b, c, d = gram[moved[k]], gram[moved[k + 1]], gram[moved[k + 2]], gram[moved[k + 3]]
        da, db, dc, dd = change[k], change[k + 1], change[k + 2], change[k + 3]
        for t in range(len(coef)):
            residual[t] -= da * a[t] + db * b[t] + dc * c[t] + dd * d[t]


@_inline
def _substitute(factor: Floats, values: Floats, size: int) -> None:
    """Forward substitution in place. The factor holds the reciprocals of its diagonal."""
    for k in range(size):
        row, total = factor[k], values[k]
        for t in range(k):
            total -= row[t] * values[t]
        values[k] = total * row[k]


@_inner
def _extend_factor(gram: Floats, work: Scratch, size: int, ridge: float) -> None:
    """Add free[size + 1] to a factor of `size` rows."""
    free, row = work.free, work.factor[size]
    pivot, entering = gram[free[0]], gram[free[size + 1]]
    shift = pivot[free[0]] - entering[free[0]]
    for k in range(size + 1):
        row[k] = entering[free[k + 1]] - pivot[free[k + 1]] + shift
    _substitute(work.factor, row, size)
    rest = row[size]
    for k in range(size):
        rest -= row[k] * row[k]
    row[size] = 1 / np.sqrt(max(rest, 0.0) + ridge)


@_inner
def _shrink_factor(work: Scratch, size: int, gone: int) -> None:
    """Remove a row of the factor, and make it triangular again by Givens rotations."""
    factor, cosine, sine = work.factor, work.change, work.direction
    for k in range(gone, size - 1):
        old, row = factor[k + 1], factor[k]
        for t in range(gone):
            row[t] = old[t]
        carried = old[gone]
        for t in range(gone, k):
            row[t] = cosine[t] * carried + sine[t] * old[t + 1]
            carried = cosine[t] * old[t + 1] - sine[t] * carried
        last = 1 / old[k + 1]
        row[k] = 1 / np.sqrt(carried * carried + last * last)
        cosine[k], sine[k] = carried * row[k], last * row[k]


@_inner
def _newton_step(coef: Floats, work: Scratch, count: int, ridge: float) -> int:
    """Move the free rows toward their joint optimum. Returns the place of one that hit a bound, or -1.

    Where the Hessian is singular, the ridge makes the step long in the flat direction, so it ends on a bound.
    """
    free, slope, direction, factor = work.free, work.slope, work.direction, work.factor
    others = direction[1:]
    for k in range(count - 1):
        others[k] = slope[k + 1] - slope[0]
    _substitute(factor, others, count - 1)
    direction[0] = 0.0
    for k in range(count - 2, -1, -1):
        row = factor[k]
        others[k] = value = others[k] * row[k]
        direction[0] -= value
        for t in range(k):
            others[t] -= value * row[t]
    length, blocked, wall = 1.0, -1, 0.0
    for k in range(count):
        bound = work.upper[free[k]] if direction[k] > 0 else work.lower[free[k]]
        room = abs(bound - coef[free[k]])
        if room < length * abs(direction[k]):
            length, blocked, wall = room / abs(direction[k]), k, bound
    for k in range(count):
        t = free[k]
        coef[t] = min(max(coef[t] + length * direction[k], work.lower[t]), work.upper[t])
        if k:
            slope[k] += length * (ridge * direction[k] - (slope[k] - slope[0]))
    if blocked >= 0:
        coef[free[blocked]] = wall
    return blocked


@_inner
def _active_set(
    gram: Floats, coef: Floats, work: Scratch, count: int, tolerance: float, ridge: float
) -> None:
    """Optimise the free rows, dropping each that hits a bound; then free the worst violator, and repeat."""
    free, slope, residual = work.free, work.slope, work.residual
    for t in range(len(coef)):
        work.applied[t] = coef[t]
    size = int(np.int64(0))  # not a literal, for which numba would compile the callees again
    for _ in range(4 * len(coef)):
        for k in range(count):
            slope[k] = residual[free[k]]
        while count > 1:
            while size < count - 1:
                _extend_factor(gram, work, size, ridge)
                size += 1
            blocked = _newton_step(coef, work, count, ridge)
            if blocked < 0:
                break
            if blocked:
                _shrink_factor(work, size, blocked - 1)
            size = size - 1 if blocked else 0
            count -= 1
            for k in range(blocked, count):
                free[k], slope[k] = free[k + 1], slope[k + 1]
        _update_residual(gram, coef, work)
        i, j = _extremes(coef, work)
        if residual[i] - residual[j] <= tolerance or count >= len(work.factor):
            return
        entering = i if count == 0 or residual[i] + residual[j] > 2 * residual[free[0]] else j
        known = False
        for k in range(count):
            known |= free[k] == entering
        if not known:
            free[count] = entering
            count += 1


# One problem


@_inner
def _bias(coef: Floats, work: Scratch) -> float:
    """The mean residual of the free rows; without any, the middle of what the bounds allow."""
    # A row within rounding of its bound must not count as free: it would pull the bias to one end.
    slack = 0.0
    for t in range(len(coef)):
        slack += _ROUNDING * abs(coef[t])
    total, count = 0.0, 0
    for t in range(len(coef)):
        is_free = (coef[t] > work.lower[t] + slack) & (coef[t] < work.upper[t] - slack)
        total += work.residual[t] * is_free
        count += is_free
    if count:
        return total / count
    least, most = -np.inf, np.inf
    for t in range(len(coef)):
        if coef[t] < work.upper[t] - slack:
            least = max(least, work.residual[t])
        if coef[t] > work.lower[t] + slack:
            most = min(most, work.residual[t])
    if least == -np.inf or most == np.inf:
        # A class is missing, so the other wins everywhere.
        return 1.0 * (least > -np.inf) - 1.0 * (most < np.inf)
    return (least + most) / 2


@_inner
def _price_newton(coef: Floats, work: Scratch) -> tuple[int, float]:
    """List the free rows. Returns their number, and about how many SMO steps the active set would cost."""
    bias, width = _bias(coef, work), len(coef)
    count = violators = 0
    for t in range(width):
        can_rise, can_fall = coef[t] < work.upper[t], coef[t] > work.lower[t]
        work.free[count] = t
        count += can_rise & can_fall
        violators += (can_rise != can_fall) & (can_rise == (work.residual[t] > bias))
    to_factor = count**3 / 2
    to_step = count * (count + width / 3 + 60) + 4 * width
    return count, (to_factor + (1 + violators) * to_step) / (2 * width + 100)


@_inner
def _solve(gram: Floats, sign: Floats, coef: Floats, work: Scratch, tolerance: float) -> float:
    """Improve a feasible `coef` to the optimum within the box in `work`. Returns the bias, or NaN."""
    trace = 1e-100
    for t in range(len(coef)):
        work.residual[t], work.applied[t] = sign[t], 0.0
        trace += work.diagonal[t]
    ridge = _RIDGE * trace / len(coef)
    _update_residual(gram, coef, work)
    # The share of the Newton steps' price to spend on SMO first, which seldom reaches a tight tolerance.
    patience = 0.35 if tolerance > 1e-4 else 0.02
    steps, spent = int(np.int64(8)), 0
    for _ in range(_ROUNDS):
        if _smo(gram, coef, work, steps, tolerance, ridge):
            return _bias(coef, work)
        spent += steps
        count, price = _price_newton(coef, work)
        owed = patience * price - spent
        if owed <= 0 and count < len(work.factor):
            _active_set(gram, coef, work, count, tolerance, ridge)
        steps = min(spent, int(owed) + 8 if owed > 0 else spent, 50 * len(coef))
    return np.nan


@_entry
def solve(gram: Floats, sign: Floats, cost: Floats, coef: Floats, work: Scratch, tolerance: float) -> float:
    """Solve from a feasible `coef`, with a C for each row. Returns the bias, or NaN if it did not converge.

    `work.diagonal` must hold that of `gram`, and `cost` may be `work.upper`. The decision values are then
    sign - work.residual + bias.
    """
    for t in range(len(coef)):
        bound = sign[t] * cost[t]
        work.lower[t], work.upper[t] = min(bound, 0.0), max(bound, 0.0)
    bias = np.nan
    for _ in range(2):
        bias = _solve(gram, sign, coef, work, tolerance)
        if not np.isnan(bias):
            break
        # A cold start sheds whatever rounding has built up in a warm one.
        for t in range(len(coef)):
            coef[t] = 0.0
    magnitude = 0.0
    for t in range(len(coef)):
        magnitude += abs(coef[t]) * work.diagonal[t]
    return bias if magnitude < _MOST_MAGNITUDE else np.nan
