"""What every learner of the ensemble takes and gives."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from markersift.arrays import Floats, Ints

Derived = TypeVar("Derived")


class Training:
    """Z-scored rows with their classes, and whatever several learners derive from them.

    Attributes
    ----------
    Z : ndarray of shape (n_samples, n_features)
        float32, with no missing values.
    classes : ndarray of shape (n_classes,)
        The caller's codes of the classes that are present.
    y : ndarray of shape (n_samples,)
        Index into `classes`.
    """

    def __init__(self, Z: Floats, y: Ints) -> None:
        self.Z = np.ascontiguousarray(Z, np.float32)
        self.classes, self.y = np.unique(y, return_inverse=True)
        self.n_classes = len(self.classes)
        self._derived: dict[Callable[[Training], Any], Any] = {}

    def derived(self, function: Callable[["Training"], Derived]) -> Derived:
        """`function(self)`, computed once."""
        if function not in self._derived:
            self._derived[function] = function(self)
        return self._derived[function]


class Fitted(NamedTuple):
    """A trained classifier.

    Attributes
    ----------
    importance : ndarray of shape (n_features,)
        Higher is better, and 0 marks a feature that was never used.
    predict : callable
        From z-scored rows to indices into `Training.classes`.
    """

    importance: Floats
    predict: Callable[[Floats], Ints]


# Called with rows of at least two classes, the number of trees and a seed.
Learner: TypeAlias = Callable[[Training, int, int], Fitted]


def coefficient_importance(coefficients: Floats) -> Floats:
    """The absolute value of one row of coefficients, or the sum of 1 / rank over several rows."""
    rows = np.atleast_2d(coefficients)
    if len(rows) == 1:
        return np.abs(rows[0])
    importance = np.zeros(rows.shape[1])
    reciprocal_rank = 1 / np.arange(1, rows.shape[1] + 1)
    for row in rows:
        used = np.argsort(-np.abs(row))[: np.count_nonzero(row)]
        importance[used] += reciprocal_rank[: len(used)]
    return importance


def classes_from(scores: Floats) -> Ints:
    """The class with the highest score. Two classes share one column, which is positive for the second."""
    return (scores[:, 0] > 0).astype(np.int64) if scores.shape[1] == 1 else scores.argmax(axis=1)
