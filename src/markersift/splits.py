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
    if n_groups == len(y):
        shuffled = rng.permutation(len(y))
        fold_of = np.empty(len(y), np.int64)
        fold_of[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % folds
        return fold_of
    counts = np.zeros((n_groups, int(y.max()) + 1))
    np.add.at(counts, (group_of, y), 1)
    return _pack_groups(counts, folds, rng)[group_of]


def _pack_groups(counts: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """Greedy packing: the group holding most of a class goes first, to the fold with least of its classes."""
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    shuffled = rng.permutation(len(shares))
    filled = np.zeros((folds, shares.shape[1]))
    fold_of = np.empty(len(shares), np.int64)
    for group in shuffled[np.argsort(-shares[shuffled].max(axis=1), kind="stable")]:
        fold = np.lexsort((filled.sum(axis=1), (filled @ shares[group]).round(12)))[0]
        filled[fold] += shares[group]
        fold_of[group] = fold
    return fold_of


def splits_of(fold_of: Ints) -> list[Split]:
    """Hold out each distinct value in turn."""
    return [Split(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in np.unique(fold_of)]


def stratified_splits(y: Ints, groups: Ints, folds: Folds, seed: int) -> list[Split]:
    """Training and test rows for the folds of `assign_folds`."""
    return splits_of(assign_folds(y, groups, folds, seed))


def inner_splits(y: Ints, groups: Ints, folds: Folds | None, seed: int) -> list[Split]:
    """Folds for choices inside a fit: by default five, or three where the samples are many."""
    return stratified_splits(y, groups, folds or (5 if len(y) < 1000 else 3), seed)


def patients_per_class(y: Ints, groups: Ints, n_classes: int) -> Ints:
    """How many distinct groups have a row in each class."""
    return np.bincount(np.unique(groups * n_classes + y) % n_classes, minlength=n_classes)
