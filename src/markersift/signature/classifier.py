"""From a panel's z-scores to calibrated probabilities."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from markersift.arrays import Floats
from markersift.signature.rbf import RbfModel
from markersift.signature.record import Record, require_shape
from markersift.stats.probabilities import softmax


def _row_products(Z: Floats, matrix: list[list[float]]) -> Floats:
    """Z @ matrix.T, a row at a time: one product would round each row according to its neighbours."""
    return (np.ascontiguousarray(Z)[:, None] @ np.array(matrix).T)[:, 0]


def squashed(Z: Floats) -> Floats:
    """z-scores drawn in toward 3, so that one extreme marker cannot outweigh all the others."""
    return 3 * np.tanh(Z / 3)


class LinearModel(Record):
    """A row of coefficients and an intercept for each class, giving its log likelihood.

    With `subclasses`, each class has that many rows in turn, and its likelihood is the sum of theirs.
    """

    kind: Literal["logistic", "lda"]
    coef: list[list[float]] = Field(min_length=2)
    intercept: list[float]
    subclasses: list[PositiveInt] | None = None

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        require_shape("coef", self.coef, len(self.intercept), self.n_features)
        if self.subclasses is not None and sum(self.subclasses) != len(self.coef):
            raise ValueError("subclasses must add up to the rows of coef")
        return self

    @property
    def n_features(self) -> int:
        return len(self.coef[0])

    @property
    def n_classes(self) -> int:
        return len(self.subclasses or self.coef)

    def log_likelihoods(self, Z: Floats) -> Floats:
        scores = _row_products(Z, self.coef) + self.intercept
        if self.subclasses is None:
            return scores
        return np.logaddexp.reduceat(scores, np.cumsum([0, *self.subclasses[:-1]]), axis=1)


class Classifier(Record):
    """p(class) is proportional to prior * exp(sharpness * log likelihood).

    `sharpness` is fitted on samples that took no part in selection, and so undoes its overconfidence.
    The z-scores are first `squashed` if `squash` is set, and then multiplied by any `whitening`.
    """

    model: LinearModel | RbfModel = Field(discriminator="kind")
    prior: list[PositiveFloat]
    squash: bool = False
    whitening: list[list[float]] | None = None
    sharpness: PositiveFloat = 1.0

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if len(self.prior) != self.model.n_classes:
            raise ValueError("prior needs an entry for each class")
        if self.whitening is not None:
            require_shape("whitening", self.whitening, self.model.n_features, self.model.n_features)
        return self

    def log_likelihoods(self, Z: Floats) -> Floats:
        """Shape (n_samples, n_markers) to (n_samples, n_classes), up to a constant in each row."""
        Z = squashed(Z) if self.squash else Z
        Z = Z if self.whitening is None else _row_products(Z, self.whitening)
        if isinstance(self.model, RbfModel):
            return np.log(self.model.probabilities(Z) / self.model.prior)
        return self.model.log_likelihoods(Z)

    def probabilities(self, Z: Floats) -> Floats:
        return softmax(self.sharpness * self.log_likelihoods(Z) + np.log(self.prior))
