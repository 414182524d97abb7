"""One against one, and the search for C around the solver of `svm`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints, Mask
from markersift.kernels.jit import kernel
from markersift.kernels.svm import OPTIONS, Scratch, solve

LANES = 8  # A problem is padded to a multiple of this many rows, so that vector loops have no remainder.
OUTSIDE = -1  # The part of a row that is neither trained on nor scored.
_FRESH_STEPS = 3  # An older solution is a worse start than the current one at another C.

_SOLVER = [Path(__file__).with_name("svm.py")]
_entry = kernel(_SOLVER, **OPTIONS)
_inner = kernel(_SOLVER, **OPTIONS, no_cpython_wrapper=True)


class Pairs(NamedTuple):
    """The one-against-one problems of some rows, laid end to end."""

    labels: Ints  # (n_rows,)
    classes: Ints  # (n_pairs, 2); the first is the positive class
    starts: Ints  # (n_pairs + 1,) of each pair in `rows`, `sign` and `weight`
    rows: Ints
    sign: Floats  # 0 for padding
    weight: Floats  # multiplies a row's C and the price of its error
    block_starts: Ints  # (n_pairs + 1,) of each pair's own Gram matrix in `blocks`
    blocks: Floats
    diagonals: Floats  # of the blocks, laid out as `rows`


class Search(NamedTuple):
    """A search for C on one set of rows. Slot s holds out part s; the last slot holds out nothing.

    Several searches are stacked along a first axis of each array.
    """

    part: Ints  # laid out as `Pairs.rows`, with padding outside
    coefs: Floats  # (n_slots, n_costs, len(rows)), kept as warm starts
    solved_at: Ints  # (n_slots, n_costs, n_pairs), the step at which each was solved
    latest: Ints  # (n_slots, n_pairs), the cost that was solved last


class Plan(NamedTuple):
    """What a stack of searches tries, and what each chose."""

    costs: Floats  # ascending
    tolerance: float
    refit: bool
    refit_tolerance: float
    chosen: Ints  # (n_searches,) places in `costs`


class Tally(NamedTuple):
    """Working memory for counting held-out errors."""

    bias: Floats  # (n_slots, n_pairs)
    settled: Mask  # (n_slots, n_pairs): no coefficient is at C, so every larger C has this solution
    lost: Mask  # (n_slots, len(rows)): a held-out row is on the wrong side in this pair
    errors: Floats  # (n_slots,)
    judged: Mask  # (n_rows,)
    votes: Ints  # (n_classes,)


@_entry
def gather_blocks(gram: Floats, pairs: Pairs) -> None:
    """Copy each pair's rows and columns of the Gram matrix into `pairs.blocks`."""
    for pair in range(len(pairs.classes)):
        rows = pairs.rows[pairs.starts[pair] : pairs.starts[pair + 1]]
        for s in range(len(rows)):
            source, target = gram[rows[s]], pairs.blocks[pairs.block_starts[pair] + s * len(rows) :]
            for t in range(len(rows)):
                target[t] = source[rows[t]]
            pairs.diagonals[pairs.starts[pair] + s] = target[s]


@_inner
def _fit_pair(
    pairs: Pairs,
    search: Search,
    tally: Tally,
    work: Scratch,
    plan: Plan,
    place: tuple[int, int, int],
    step: int,
) -> bool:
    """Solve one (slot, cost, pair) from the nearest earlier solution, and say whether it converged."""
    slot, level, pair = place
    cost = plan.costs[level]
    start, stop = pairs.starts[pair], pairs.starts[pair + 1]
    width = stop - start
    sign, weight, diagonal = pairs.sign[start:stop], pairs.weight[start:stop], pairs.diagonals[start:stop]
    part, coef = search.part[start:stop], search.coefs[slot, level][start:stop]
    if search.solved_at[place] < step - _FRESH_STEPS:
        # Costs differ by powers of two, so scaling leaves a coefficient that was on its bound exactly on it.
        latest = search.latest[slot, pair]
        source, ratio = search.coefs[slot, latest][start:stop], cost / plan.costs[latest]
        for t in range(width):
            coef[t] = source[t] * ratio
    search.solved_at[place], search.latest[slot, pair] = step, level
    for t in range(width):
        work.upper[t] = cost * weight[t] if (part[t] != OUTSIDE) & (part[t] != slot) else 0.0
        work.diagonal[t] = diagonal[t]
    gram = pairs.blocks[pairs.block_starts[pair] : pairs.block_starts[pair + 1]].reshape(width, width)
    tolerance = plan.refit_tolerance if slot == len(tally.errors) - 1 else plan.tolerance
    bias = solve(gram, sign, work.upper, coef, work, tolerance)
    lost, at_cost = tally.lost[slot][start:stop], 0
    for t in range(width):
        at_cost += (coef[t] != 0) & (abs(coef[t]) >= cost * weight[t])
    for t in range(width):
        lost[t] = (part[t] == slot) & ((sign[t] - work.residual[t] + bias > 0) != (sign[t] > 0))
    tally.bias[slot, pair], tally.settled[slot, pair] = bias, not at_cost
    return not np.isnan(bias)


@_inner
def _vote(similarity: Floats, pairs: Pairs, search: Search, tally: Tally, slot: int) -> int:
    """The class that wins most pairs for one row of the Gram matrix; the first, if several do."""
    votes = tally.votes
    for k in range(len(votes)):
        votes[k] = 0
    for pair in range(len(pairs.classes)):
        coef, decision = search.coefs[slot, search.latest[slot, pair]], tally.bias[slot, pair]
        for t in range(pairs.starts[pair], pairs.starts[pair + 1]):
            decision += coef[t] * similarity[pairs.rows[t]]
        votes[pairs.classes[pair, 0 if decision > 0 else 1]] += 1
    winner = 0
    for k in range(len(votes)):
        if votes[k] > votes[winner]:
            winner = k
    return winner


@_inner
def _count_errors(gram: Floats, pairs: Pairs, search: Search, tally: Tally, slot: int) -> float:
    """Weigh a slot's held-out errors. A row that wins all its own pairs is right, and needs no vote."""
    errors, judged, lost = 0.0, tally.judged, tally.lost[slot]
    for row in range(len(judged)):
        judged[row] = False
    for t in range(len(lost)):
        row = pairs.rows[t]
        if lost[t] and not judged[row]:
            judged[row] = True
            if len(tally.votes) == 2 or _vote(gram[row], pairs, search, tally, slot) != pairs.labels[row]:
                errors += pairs.weight[t]
    return errors


@_inner
def _tune(
    gram: Floats,
    pairs: Pairs,
    search: Search,
    tally: Tally,
    work: Scratch,
    plan: Plan,
    step: int,
    to_beat: float,
) -> tuple[int, float]:
    """The smallest cost with the fewest held-out errors, and those errors: NaN if a solve failed.

    A cost is abandoned once it cannot win, which leaves the choice as it would be. If none has fewer
    errors than `to_beat`, the cost returned is -1.
    """
    n_parts, best = len(tally.errors) - 1, -1
    for slot in range(n_parts):
        for pair in range(len(pairs.classes)):
            tally.settled[slot, pair] = False
    for level in range(len(plan.costs)):
        errors = 0.0
        for slot in range(n_parts):
            if errors >= to_beat:
                break
            changed = False
            for pair in range(len(pairs.classes)):
                if not tally.settled[slot, pair]:
                    changed = True
                    if not _fit_pair(pairs, search, tally, work, plan, (slot, level, pair), step):
                        return -1, np.nan
            if changed:
                tally.errors[slot] = _count_errors(gram, pairs, search, tally, slot)
            errors += tally.errors[slot]
        if errors < to_beat:
            # The margin keeps rounding in a sum of weights from breaking a tie.
            best, to_beat = level, errors - 1e-9
    return best, to_beat


@_entry
def run_searches(
    gram: Floats,
    pairs: Pairs,
    searches: Search,
    tally: Tally,
    work: Scratch,
    plan: Plan,
    span: tuple[int, int],
    step: int,
    to_beat: float,
) -> float:
    """Tune each search in the span and, if the plan says so, solve its last slot at the winning cost.

    Returns the errors of the last search, or NaN if a solve did not converge.
    """
    errors, whole = 0.0, len(tally.errors) - 1
    for k in range(span[0], span[1]):
        search = Search(searches.part[k], searches.coefs[k], searches.solved_at[k], searches.latest[k])
        level, errors = _tune(gram, pairs, search, tally, work, plan, step, to_beat)
        if np.isnan(errors):
            return np.nan
        plan.chosen[k] = level
        for pair in range(len(pairs.classes) if plan.refit else 0):
            if not _fit_pair(pairs, search, tally, work, plan, (whole, level, pair), step):
                return np.nan
    return errors
