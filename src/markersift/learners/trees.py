"""Bagging, random forest and gradient boosting, with the number of splits on a feature as its importance."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import isqrt
from typing import Any

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.kernels.trees.ensembles import bag, boost
from markersift.kernels.trees.levels import MOST_SORTED, Cells, Levels, find_cells, find_levels, no_cells
from markersift.kernels.trees.state import LEAF, NODE, Rules, new_grower
from markersift.learners.training import Fitted, Training, classes_from

BOOSTING_DEPTH = 3
# In a table too tall to sort throughout, nodes of up to this many rows are still searched exactly.
SMALL_NODE = 64
# Friedman's influence trimming: in a tall table, the best-fitted rows take no part in choosing splits.
TRIMMED_SHARE = 0.1
MOST_UNTRIMMED = 1000
# A kernel cannot be interrupted, so each call takes about this many rows times features times trees.
_VALUES_PER_CALL = 2**28
_NODES_PER_CALL = 2**20


@dataclass(frozen=True, eq=False)
class Trees:
    """Trees end to end. A row goes to node `left` if `row[column] <= threshold`, else to `left + 1`."""

    roots: Ints
    column: Ints
    threshold: Floats
    left: Ints
    value: Floats

    def split_counts(self, n_features: int) -> Ints:
        return np.bincount(self.column[self.column != LEAF], minlength=n_features)

    def leaf_values(self, row: Floats) -> Floats:
        """What each tree says of one row."""
        at = self.roots.copy()
        moving = np.arange(len(at))
        while len(moving := moving[self.column[at[moving]] != LEAF]):
            nodes = at[moving]
            at[moving] = self.left[nodes] + (row[self.column[nodes]] > self.threshold[nodes])
        return self.value[at]


def bagging(training: Training, trees: int, seed: int) -> Fitted:
    return _voting(training, classification_trees(training, trees, training.Z.shape[1], seed))


def random_forest(training: Training, trees: int, seed: int) -> Fitted:
    return _voting(training, classification_trees(training, trees, isqrt(training.Z.shape[1]), seed))


def gradient_boosting(training: Training, trees: int, seed: int) -> Fitted:
    start, grown = boosted_trees(training, trees, seed)

    def predict(Z: Floats) -> Ints:
        scores = np.array([start + grown.leaf_values(row).reshape(trees, -1).sum(axis=0) for row in Z])
        return classes_from(scores.reshape(len(Z), len(start)))

    return Fitted(grown.split_counts(training.Z.shape[1]), predict)


def classification_trees(
    training: Training, trees: int, drawn: int, seed: int, bootstrap: bool = True
) -> Trees:
    """Full trees that try `drawn` features at each split."""
    n_samples, n_features = training.Z.shape
    cells = training.derived(_cells) if drawn == n_features else no_cells()
    rules = Rules(False, n_samples, drawn, _most_sorted(n_samples))
    grower = new_grower(training.derived(_levels), cells, rules, training.y, seed)
    grow = partial(bag, grower, np.argsort(training.y, kind="stable"), bootstrap)
    return _grow(training, grow, trees, trees_per_round=1, most_nodes=2 * n_samples)


def boosted_trees(training: Training, rounds: int, seed: int) -> tuple[Floats, Trees]:
    """The scores that the class sizes give, and the trees that add to each score in turn."""
    n_samples, n_features = training.Z.shape
    log_sizes = np.log(np.bincount(training.y))
    start = np.diff(log_sizes) if training.n_classes == 2 else log_sizes - log_sizes.mean()
    scores = np.repeat(start[:, None], n_samples, axis=1)
    rules = Rules(True, BOOSTING_DEPTH, n_features, _most_sorted(n_samples))
    grower = new_grower(training.derived(_levels), training.derived(_cells), rules, np.zeros(n_samples), seed)
    trimmed = TRIMMED_SHARE if n_samples > MOST_UNTRIMMED else 0.0
    grow = partial(boost, grower, trimmed, training.y, scores, np.empty_like(scores))
    return start, _grow(training, grow, rounds, len(start), most_nodes=2 ** (BOOSTING_DEPTH + 1))


def _levels(training: Training) -> Levels:
    return find_levels(training.Z)


def _cells(training: Training) -> Cells:
    return find_cells(training.derived(_levels))


def _most_sorted(n_samples: int) -> int:
    return MOST_SORTED if n_samples <= MOST_SORTED else SMALL_NODE


def _grow(
    training: Training, grow: Callable[[Any, Ints], None], rounds: int, trees_per_round: int, most_nodes: int
) -> Trees:
    most_trees = min(_VALUES_PER_CALL // training.Z.size, _NODES_PER_CALL // most_nodes)
    per_call = min(max(1, most_trees // trees_per_round), rounds) * trees_per_round
    space = np.empty(per_call * most_nodes, NODE)
    sizes, parts = np.zeros(rounds * trees_per_round, np.int64), []
    for first in range(0, len(sizes), per_call):
        batch = sizes[first : first + per_call]
        grow(space, batch)
        parts.append(space[: batch.sum()].copy())
    return _in_table_terms(training, np.concatenate(parts), sizes)


def _in_table_terms(training: Training, nodes: Any, sizes: Ints) -> Trees:
    roots = np.cumsum(sizes) - sizes
    splits = np.flatnonzero(nodes["feature"] != LEAF)
    column, threshold = np.full(len(nodes), LEAF), np.zeros(len(nodes))
    column[splits] = training.derived(_levels).column[nodes["feature"][splits]]
    for side in ("below", "above"):
        threshold[splits] += training.Z[nodes[side][splits], column[splits]] / 2
    return Trees(roots, column, threshold, nodes["left"] + np.repeat(roots, sizes), nodes["value"].copy())


def _voting(training: Training, grown: Trees) -> Fitted:
    def predict(Z: Floats) -> Ints:
        return np.array([np.bincount(grown.leaf_values(row).astype(int)).argmax() for row in Z], int)

    return Fitted(grown.split_counts(training.Z.shape[1]), predict)
