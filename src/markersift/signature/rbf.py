"""A fitted RBF support vector machine, as plain data."""

from typing import Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from markersift.arrays import Floats

_BLOCK_VALUES = 2**18
_MOST_LOG_ODDS = 16.0
_LEAST_PROBABILITY = 1e-12


class RbfModel(BaseModel):
    """One-against-one SVMs whose decision values become probabilities under a stated prior.

    A class with no support vectors was absent from training. The pairs are those of the m other classes,
    in the order (0, 1), (0, 2), ..., and a positive decision value favours the first.

    Attributes
    ----------
    cost : float
        The C that was used; prediction does not need it.
    support : (n_support, n_features)
        The support vectors, class by class.
    support_sizes : (n_classes,)
    coef : (n_support, m - 1)
        Each support vector's signed coefficient against each other class.
    bias, slope, offset : (n_pairs,)
        slope * decision + offset is the log odds of a pair's first class, were both equally likely.
    prior : (n_classes,)
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: Literal["rbf"] = "rbf"
    n_features: PositiveInt
    cost: PositiveFloat
    gamma: PositiveFloat
    support: list[list[float]]
    support_sizes: list[NonNegativeInt]
    coef: list[list[float]]
    bias: list[float]
    slope: list[float]
    offset: list[float]
    prior: list[NonNegativeFloat]

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        n_known = sum(size > 0 for size in self.support_sizes)
        if len(self.prior) < 2 or len(self.prior) != len(self.support_sizes):
            raise ValueError("prior and support_sizes need an entry for each of two or more classes")
        if not any(size and share for size, share in zip(self.support_sizes, self.prior, strict=True)):
            raise ValueError("no class has both support vectors and a prior above 0")
        if not sum(self.support_sizes) == len(self.support) == len(self.coef):
            raise ValueError("support and coef need as many rows as support_sizes adds up to")
        if any(len(row) != self.n_features for row in self.support):
            raise ValueError(f"each row of support needs {self.n_features} values")
        if any(len(row) != n_known - 1 for row in self.coef):
            raise ValueError(f"each row of coef needs {n_known - 1} values")
        if not len(self.bias) == len(self.slope) == len(self.offset) == n_known * (n_known - 1) // 2:
            raise ValueError("bias, slope and offset need an entry for each pair of classes")
        return self

    @property
    def n_classes(self) -> int:
        return len(self.prior)

    def probabilities(self, Z: Floats) -> Floats:
        """Shape (n_samples, n_features) to (n_samples, n_classes)."""
        Z = np.ascontiguousarray(Z, np.float64)
        known = np.flatnonzero(self.support_sizes)
        log_odds = self._decisions(Z, len(known)) * self.slope + self.offset
        result = np.zeros((len(Z), self.n_classes))
        result[:, known] = _couple(log_odds, len(known))
        result = np.maximum(result * self.prior, _LEAST_PROBABILITY)
        return result / result.sum(axis=1, keepdims=True)

    def _decisions(self, Z: Floats, n_known: int) -> Floats:
        support, coef = np.array(self.support), np.array(self.coef)
        scaled = np.ascontiguousarray(2 * self.gamma * support.T)
        lengths = self.gamma * np.sum(support**2, axis=1)
        edges = np.unique(np.cumsum([0, *self.support_sizes]))
        against = np.empty((len(Z), n_known, n_known - 1))
        height = max(1, _BLOCK_VALUES // len(support))
        for start in range(0, len(Z), height):
            # A stack of one-row products: a matrix product would round each row according to its neighbours.
            rows = Z[start : start + height, None]
            similarity = rows @ scaled
            similarity -= lengths
            similarity -= self.gamma * np.sum(rows**2, axis=2, keepdims=True)
            np.exp(similarity, out=similarity)
            for k in range(n_known):
                own = slice(edges[k], edges[k + 1])
                against[start : start + height, k] = (similarity[:, :, own] @ coef[own])[:, 0]
        first, second = np.triu_indices(n_known, 1)
        return against[:, first, second - 1] + against[:, second, first] + self.bias


def _couple(log_odds: Floats, n_classes: int) -> Floats:
    """The class probabilities that best agree with the pairs' (Wu, Lin and Weng 2004, second method)."""
    wins = 1 / (1 + np.exp(-np.clip(log_odds, -_MOST_LOG_ODDS, _MOST_LOG_ODDS)))
    first, second = np.triu_indices(n_classes, 1)
    losses = np.zeros((len(wins), n_classes, n_classes))
    losses[:, first, second], losses[:, second, first] = 1 - wins, wins
    # On the simplex, adding 1 to every entry leaves the minimum where it is and makes the system regular.
    system = 1 - losses * losses.transpose(0, 2, 1)
    system[:, np.arange(n_classes), np.arange(n_classes)] += np.sum(losses**2, axis=2)
    shares = np.maximum(np.linalg.solve(system, np.ones((len(wins), n_classes, 1)))[:, :, 0], 0)
    return shares / shares.sum(axis=1, keepdims=True)
