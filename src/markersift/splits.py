"""Cross-validation folds in which a patient never spans two folds."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from markersift.arrays import Ints

Folds: TypeAlias = int | Literal["loo"]
LEAST_TRAINING_PATIENTS = 2  # in each class, so that an inner loop can hold one out


class Split(NamedTuple):
    train: Ints
    test: Ints


def assign_folds(y: Ints, groups: Ints, folds: Folds, seed: int) -> Ints:
    """The fold of each row, with classes spread as evenly as whole groups allow.

    There are never more folds than groups; "loo" gives each group its own. A class with fewer groups
    than there are folds is absent from some test parts, but with two or more it is in every training part.
    """
    group_of = np.unique(groups, return_inverse=True)[1]
    n_groups = int(group_of.max()) + 1
    if folds == "loo" or folds >= n_groups:
        return group_of
    rng = np.random.default_rng(seed)
    counts = np.zeros((n_groups, int(y.max()) + 1))
    np.add.at(counts, (group_of, y), 1)
    shuffled = rng.permutation(n_groups)
    alone = counts[shuffled].sum(axis=1) == 1
    fold_of, filled = np.empty(n_groups, np.int64), np.zeros((folds, counts.shape[1]))
    _pack_groups(counts, shuffled[~alone], fold_of, filled)
    _deal_singles(counts.argmax(axis=1), shuffled[alone], fold_of, filled)
    return fold_of[group_of]


def _pack_groups(counts: Ints, groups: Ints, fold_of: Ints, filled: Ints) -> None:
    """Greedy packing: the group holding most of a class goes first, to the fold with least of its classes."""
    sizes = np.maximum(counts.sum(axis=0), 1)
    for group in groups[np.argsort(-(counts[groups] / sizes).max(axis=1), kind="stable")]:
        crowding = filled @ (counts[group] / sizes**2)
        fold_of[group] = fold = np.lexsort((filled.sum(axis=1), crowding.round(14)))[0]
        filled[fold] += counts[group]


def _deal_singles(class_of: Ints, groups: Ints, fold_of: Ints, filled: Ints) -> None:
    """Deal each class's groups of one row so as to level that class, and then the folds' sizes."""
    for k in range(filled.shape[1]):
        own = groups[class_of[groups] == k]
        by_size = np.argsort(filled.sum(axis=1), kind="stable")
        levels = filled[by_size, k] + np.arange(len(own))[:, None]
        fold_of[own] = by_size[np.argsort(levels, axis=None, kind="stable")[: len(own)] % len(filled)]
        filled[:, k] += np.bincount(fold_of[own], minlength=len(filled))


def splits_of(fold_of: Ints) -> list[Split]:
    """Hold out each distinct value in turn."""
    return [Split(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in np.unique(fold_of)]


def stratified_splits(y: Ints, groups: Ints, folds: Folds, seed: int) -> list[Split]:
    """Training and test rows for the folds of `assign_folds`."""
    return splits_of(assign_folds(y, groups, folds, seed))


def patients_per_class(y: Ints, groups: Ints, n_classes: int) -> Ints:
    """How many distinct groups have a row in each class."""
    return np.bincount(np.unique(groups * n_classes + y) % n_classes, minlength=n_classes)
