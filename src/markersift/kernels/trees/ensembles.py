"""Bagged trees (Breiman 1996, 2001) and gradient boosting on the log loss (Friedman 2001).

Both write their trees end to end into `nodes`, and the number of nodes of each into `sizes`.
"""

from typing import Any

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.kernels.trees.grow import grow_tree, partition
from markersift.kernels.trees.linking import called, entry, inlined, integer
from markersift.kernels.trees.state import LEAF, Grower, Work, random_below

LEARNING_RATE = 0.1
# A Newton step divides by p (1 - p), so a leaf of badly misjudged rows could move their scores by
# thousands, which later rounds would never undo.
LONGEST_STEP = 4.0
_GRADES = 64


@entry
def bag(grower: Grower, by_class: Ints, bootstrap: bool, nodes: Any, sizes: Ints) -> None:
    """Grow classification trees. Rows go in the order `by_class`, which keeps each channel in the cache."""
    work, filled = grower.work, 0
    for tree in range(len(sizes)):
        work.weight[:] = 0
        for i in range(len(by_class)):
            work.weight[random_below(work.random, len(by_class)) if bootstrap else i] += 1
        n_rows = 0
        for i in by_class:
            work.value[i], work.rows[n_rows] = work.weight[i], i
            n_rows += work.weight[i] > 0
        sizes[tree] = grow_tree(grower, integer(n_rows), nodes[filled:])
        filled += sizes[tree]


@entry
def boost(
    grower: Grower, trimmed: float, y: Ints, scores: Floats, residuals: Floats, nodes: Any, sizes: Ints
) -> None:
    """Add rounds of regression trees to `scores`, which has a row for each class, or one for two classes."""
    filled = 0
    rate = LEARNING_RATE * (1 if len(scores) == 1 else (len(scores) - 1) / len(scores))
    for tree in range(len(sizes)):
        k = tree % len(scores)
        if k == 0:
            _find_residuals(y, scores, residuals)
        sizes[tree] = grow_tree(grower, _take_influential(grower.work, residuals[k], trimmed), nodes[filled:])
        _take_newton_steps(grower, nodes[filled : filled + sizes[tree]], rate, scores[k])
        filled += sizes[tree]


@called
def _take_influential(work: Work, residuals: Floats, trimmed: float) -> int:
    """List the rows, but for the smallest residuals that make up at most the share `trimmed` of all."""
    least, n_rows = _least_influence(residuals, trimmed, work.curve) if trimmed else 0.0, 0
    for i, residual in enumerate(residuals):
        work.value[i], work.rows[n_rows] = residual, i
        n_rows += abs(residual) >= least
    return n_rows


@inlined
def _least_influence(residuals: Floats, trimmed: float, of_grade: Floats) -> float:
    """Grading the residuals from 0 to their mean size finds the limit without a sort."""
    total = 1e-100
    for residual in residuals:
        total += abs(residual)
    grades_per_unit = _GRADES * len(residuals) / total
    of_grade[: _GRADES + 1] = 0
    for residual in residuals:
        grade = abs(residual) * grades_per_unit
        of_grade[int(min(grade, _GRADES))] += grade
    limit, left_out = 0, of_grade[0]
    while limit < _GRADES - 1 and left_out <= trimmed * _GRADES * len(residuals):
        limit += 1
        left_out += of_grade[limit]
    return limit / grades_per_unit if total > 1e-50 else 0.0


@called
def _find_residuals(y: Ints, scores: Floats, residuals: Floats) -> None:
    """Each class's indicator less its probability."""
    for i in range(len(y)):
        if len(scores) == 1:
            residuals[0, i] = y[i] - 1 / (1 + np.exp(-scores[0, i]))
            continue
        highest, total = -np.inf, 0.0
        for k in range(len(scores)):
            highest = max(highest, scores[k, i])
        for k in range(len(scores)):
            residuals[k, i] = np.exp(scores[k, i] - highest)
            total += residuals[k, i]
        for k in range(len(scores)):
            residuals[k, i] = (y[i] == k) - residuals[k, i] / total


@called
def _take_newton_steps(grower: Grower, tree: Any, rate: float, scores: Floats) -> None:
    """Set each leaf's value from all the rows that reach it, trimmed or not, and add it to their scores."""
    work = grower.work
    for i in range(len(scores)):
        work.rows[i] = i
    tree[0]["stop"] = len(scores)
    for index in range(len(tree)):
        node = tree[index]
        start, stop = integer(node["start"]), integer(node["stop"])
        if node["feature"] == LEAF:
            step = rate * _newton_step(work.value, work.rows[start:stop])
            node["value"] = max(-LONGEST_STEP, min(LONGEST_STEP, step))
            for i in work.rows[start:stop]:
                scores[i] += node["value"]
            continue
        levels, left = grower.levels.by_feature[node["feature"]], node["left"]
        cut = (integer(levels[node["below"]]) + levels[node["above"]]) // 2
        middle = partition(work, levels, start, stop, cut, node)
        tree[left]["start"], tree[left]["stop"] = start, middle
        tree[left + 1]["start"], tree[left + 1]["stop"] = middle, stop


@inlined
def _newton_step(residuals: Floats, rows: Ints) -> float:
    slope, curvature = 0.0, 0.0
    for i in rows:
        slope += residuals[i]
        curvature += abs(residuals[i]) * (1 - abs(residuals[i]))
    return slope / curvature if curvature > 1e-150 * len(rows) else 0.0
