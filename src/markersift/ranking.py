"""The result of a selection method."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from markersift.arrays import Floats, Ints, Names
from markersift.splits import Split


def led_by(head: Ints, order: Ints) -> Ints:
    """An order with some of its columns moved to the front."""
    return np.concatenate([head, order[~np.isin(order, head)]])


class FoldRanking(NamedTuple):
    """An order of the columns for which `split.test` was never seen, not even by the preprocessing."""

    split: Split
    order: Ints


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every feature of a table, best first.

    Attributes
    ----------
    features : ndarray of shape (n_features,)
        Names, in the table's order.
    order : ndarray of shape (n_features,)
        Column numbers, best first. Columns that preprocessing dropped come last.
    score : ndarray of shape (n_features,)
        The method's own measure, in the table's order. Higher is better.
    details : dict of ndarray
        More columns for `ranking.csv`, in the table's order.
    folds : tuple of FoldRanking
        What a method that resamples learnt without each fold. The size search uses these and so
        needs no rankings of its own.
    """

    features: Names
    order: Ints
    score: Floats
    details: dict[str, Floats] = field(default_factory=dict)
    folds: tuple[FoldRanking, ...] = ()

    @classmethod
    def from_order(cls, features: Names, order: Ints, folds: tuple[FoldRanking, ...] = ()) -> Self:
        """For a method that gives an order and no measure: the score is 1 / rank."""
        score = np.empty(len(order))
        score[order] = 1 / np.arange(1, len(order) + 1)
        return cls(features, order, score, folds=folds)

    def to_frame(self) -> pd.DataFrame:
        """The table of `ranking.csv`."""
        return pd.DataFrame(
            {
                "feature": self.features[self.order],
                "rank": np.arange(1, len(self.order) + 1),
                "score": self.score[self.order],
                **{name: values[self.order] for name, values in self.details.items()},
            }
        )
