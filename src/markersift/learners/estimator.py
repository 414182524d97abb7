"""Any scikit-learn classifier as a learner of the ensemble."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from markersift.arrays import Floats
from markersift.errors import InputError
from markersift.learners.training import Fitted, Training, coefficient_importance


@dataclass(frozen=True)
class EstimatorLearner:
    """Fits a clone of `estimator`, seeded wherever its `random_state` is None.

    `importance` takes the fitted clone and gives an array of shape (n_features,) or
    (n_rows, n_features). Signs are ignored, and 0 marks a feature that was not used.
    """

    estimator: Any
    importance: Callable[[Any], Floats]

    def __call__(self, training: Training, trees: int, seed: int) -> Fitted:
        from sklearn.base import clone

        model = clone(self.estimator)
        unseeded = [
            name
            for name, value in model.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        model.set_params(**dict.fromkeys(unseeded, seed))
        model.fit(training.Z.astype(np.float64), training.y)
        return Fitted(coefficient_importance(self._checked(model, training.Z.shape[1])), model.predict)

    def _checked(self, model: Any, n_features: int) -> Floats:
        values = np.asarray(self.importance(model), np.float64)
        if values.ndim not in (1, 2) or values.shape[-1] != n_features or not np.isfinite(values).all():
            raise InputError(
                f"The importance function of {type(model).__name__} gave an array of shape {values.shape} "
                f"for {n_features} features. Return one finite number for each feature, or rows of them."
            )
        return values


def coefficients(model: Any) -> Floats:
    """The importance function of a linear model."""
    return model.coef_


def split_counts(model: Any) -> Floats:
    """The importance function of a forest, of boosting or of bagged trees: splits on each feature."""
    trees = np.ravel(model.estimators_)
    # Bagging hands each tree its own list of columns, which the tree's feature numbers refer to.
    columns = getattr(model, "estimators_features_", [np.arange(model.n_features_in_)] * len(trees))
    used = [seen[t.tree_.feature[t.tree_.feature >= 0]] for t, seen in zip(trees, columns, strict=True)]
    return np.bincount(np.concatenate(used), minlength=model.n_features_in_)
