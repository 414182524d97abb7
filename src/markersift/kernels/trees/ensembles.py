"""Bagged trees (Breiman 1996, 2001) and gradient boosting on the log loss (Friedman 2001).

Both write their trees end to end into `nodes`, and the number of nodes of each into `sizes`.
"""

from typing import Any

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.kernels.trees.grow import grow_tree
from markersift.kernels.trees.histograms import bin_all_weights
from markersift.kernels.trees.linking import called, entry
from markersift.kernels.trees.state import LEAF, Grower, Work, random_below

LEARNING_RATE = 0.1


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
        sizes[tree] = grow_tree(grower, np.int64(n_rows), nodes[filled:])
        filled += sizes[tree]


@entry
def boost(
    grower: Grower, longest_step: float, y: Ints, scores: Floats, residuals: Floats, nodes: Any, sizes: Ints
) -> None:
    """Add rounds of regression trees to `scores`, which has a row for each class, or one for two classes."""
    work, filled = grower.work, 0
    if len(grower.cells.tile_start):
        bin_all_weights(grower)
    rate = LEARNING_RATE * (1 if len(scores) == 1 else (len(scores) - 1) / len(scores))
    for tree in range(len(sizes)):
        k = tree % len(scores)
        if k == 0:
            _find_residuals(y, scores, residuals)
        for i in range(len(y)):
            work.value[i], work.rows[i] = residuals[k, i], i
        sizes[tree] = grow_tree(grower, len(y), nodes[filled:])
        for index in range(filled, filled + sizes[tree]):
            if nodes[index]["feature"] == LEAF:
                _take_newton_step(work, nodes[index], rate, longest_step, scores[k])
        filled += sizes[tree]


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
def _take_newton_step(work: Work, leaf: Any, rate: float, longest: float, scores: Floats) -> None:
    rows = work.rows[leaf["start"] : leaf["stop"]]
    slope, curvature = 0.0, 0.0
    for i in rows:
        slope += work.value[i]
        curvature += abs(work.value[i]) * (1 - abs(work.value[i]))
    step = rate * slope / curvature if curvature > 1e-150 * len(rows) else 0.0
    step = max(-longest, min(longest, step))
    leaf["value"] = step
    for i in rows:
        scores[i] += step
