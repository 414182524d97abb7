"""The outer folds."""

from typing import NamedTuple

import numpy as np

from markersift.dataset import Dataset
from markersift.evaluation.protocol import Protocol
from markersift.recipe import Recipe
from markersift.splits import Split, splits_of, stratified_splits


class OuterFold(NamedTuple):
    repeat: int
    fold: int
    split: Split


def outer_folds(data: Dataset, recipe: Recipe, protocol: Protocol) -> list[OuterFold]:
    """They depend on the seed but not on the method, so that methods can be compared fold by fold."""
    if protocol.folds == "batch":
        return [OuterFold(0, k, split) for k, split in enumerate(batch_splits(data))]
    return [
        OuterFold(repeat, k, split)
        for repeat in range(protocol.repeats_on(data))
        for k, split in enumerate(
            stratified_splits(data.y, data.groups, protocol.folds, recipe.seed_for("outer", repeat))
        )
    ]


def batch_splits(data: Dataset) -> list[Split]:
    """Hold out each batch, in sorted order, and keep its patients' other samples out of training too."""
    assert data.batches is not None
    return [
        Split(train[~np.isin(data.groups[train], data.groups[test])], test)
        for train, test in splits_of(data.batches)
    ]
