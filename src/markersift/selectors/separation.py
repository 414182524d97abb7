"""Forward selection that pulls apart the classes that are still closest.

For Gaussian classes at Mahalanobis distance d, the error between them is at most exp(-d^2 / 8) / 2
(Bhattacharyya). Each step adds the feature that most lowers the sum of these bounds over pairs of classes.
A feature counts only for what the chosen ones do not predict of it, so redundant ones are passed over.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.learners.lda import averaging
from markersift.preprocess import Preprocessor, fit_preprocessor

_SHORTLIST = 300
_SETTLED = 10  # A pair whose bound is e^10 times below the worst no longer sways the choice.
_LONGEST_SHORTLIST = 600


class Caution(NamedTuple):
    """How far the training samples are trusted.

    Attributes
    ----------
    damping : float
        Added to each feature's SD, in units of the median SD (Tusher et al. 2001). It favours a large fold
        change over a small variance, which few samples estimate badly.
    doubt : float
        Correlations count half with this many samples, and less with fewer.
    """

    damping: float
    doubt: float


@dataclass(frozen=True, eq=False)
class Classes:
    """The class means and pooled SD of the z-scores of some rows, and the median SD before scaling.

    Columns are those that `preprocessor` keeps. Only a shortlist is ever needed row by row, so the z-scores
    of the whole table are not held.
    """

    X: Floats
    rows: Ints | None
    y: Ints
    preprocessor: Preprocessor
    means: Floats
    spread: Floats
    typical: float

    @classmethod
    def of(cls, X: Floats, y: Ints, log: Literal["auto", "yes", "no"], rows: Ints | None = None) -> Self:
        _, codes, sizes = np.unique(y if rows is None else y[rows], return_inverse=True, return_counts=True)
        mixing = averaging(codes, len(sizes)).astype(np.float32)
        preprocessor, means = fit_preprocessor(X, log, rows, np.float32, mixing)
        within = (len(codes) - sizes @ means.astype(np.float64) ** 2) / max(len(codes) - len(sizes), 1)
        spread = np.sqrt(np.maximum(within, 1e-4)).astype(np.float32)
        return cls(X, rows, codes, preprocessor, means, spread, float(np.median(spread * preprocessor.scale)))

    def z_scores(self, columns: Ints) -> Floats:
        return self.preprocessor.only(columns).apply(self.X, self.rows, np.float32)

    def effects(self, damping: float) -> Floats:
        """Class means over the damped SD, on the scale of the undamped ones."""
        scale = self.preprocessor.scale
        weights = (1 + damping) * scale / (self.spread * scale + damping * self.typical)
        return ((self.means - self.means.mean(axis=0)) * weights).astype(np.float32, copy=False)


def forward(classes: Classes, caution: Caution, depth: int, given: Ints) -> Ints:
    """The columns that are given, then chosen ones up to `depth`."""
    effects = classes.effects(caution.damping)
    if len(effects) < 2:
        return np.arange(min(depth, effects.shape[1]))
    n_samples = len(classes.y)
    length = int(np.clip(n_samples // 2, max(_SHORTLIST, 2 * depth), max(_LONGEST_SHORTLIST, 2 * depth)))
    shortlist = np.union1d(_strongest(effects[:1] if len(effects) == 2 else effects, length), given)
    freedom = max(n_samples - len(effects), 1)
    deviations = classes.z_scores(shortlist)
    deviations -= classes.means[:, shortlist][classes.y]
    trust = freedom**2 / (freedom**2 + caution.doubt**2)
    deviations *= (np.sqrt(trust / freedom) / classes.spread[shortlist]).astype(deviations.dtype)
    start = np.searchsorted(shortlist, given)
    return shortlist[_greedy(effects.take(shortlist, axis=1), deviations, min(depth, len(shortlist)), start)]


def by_effect(classes: Classes, caution: Caution) -> Ints:
    """Every column, best first, each taken alone."""
    return np.argsort(-np.square(classes.effects(caution.damping)).sum(axis=0), kind="stable")


def _strongest(effects: Floats, length: int) -> Ints:
    """About `length` columns, taking each class's most distinctive in turn."""
    if effects.shape[1] <= length:
        return np.arange(effects.shape[1])
    tops = np.argpartition(-np.abs(effects), length, axis=1)[:, :length]
    strengths = np.abs(np.take_along_axis(effects, tops, axis=1))
    in_turn = np.take_along_axis(tops, np.argsort(-strengths, axis=1, kind="stable"), axis=1).T.ravel()
    return in_turn[np.sort(np.unique(in_turn, return_index=True)[1])[:length]]


def _greedy(effects: Floats, deviations: Floats, depth: int, given: Ints) -> list[int]:
    """A pivoted Cholesky factorisation of the shrunken correlations, with `effects` as its right-hand sides."""
    first, second = np.triu_indices(len(effects), 1)
    unexplained = np.ones(effects.shape[1], np.float32)
    exponents = np.zeros(len(first), np.float32)
    factor = np.zeros((max(depth, len(given)), effects.shape[1]), np.float32)
    # One matrix product is cheaper than a pass over the samples at each of many steps.
    correlations = deviations.T @ deviations if 12 * depth > effects.shape[1] else None
    chosen: list[int] = []
    for step in range(len(factor)):
        if step < len(given):
            best = int(given[step])
        else:
            bounds = _bounds_after_adding(effects, unexplained, exponents, first, second)
            bounds[chosen] = np.inf
            best = int(bounds.argmin())
        chosen.append(best)
        root = np.sqrt(unexplained[best])
        own = effects[:, best] / root
        exponents += (own[first] - own[second]) ** 2 / 8
        column = deviations[:, best] @ deviations if correlations is None else correlations[best]
        factor[step] = (column - factor[:step, best] @ factor[:step]) / root
        effects -= own[:, None] * factor[step]
        unexplained = np.maximum(unexplained - factor[step] ** 2, 1e-3)
    return chosen


def _bounds_after_adding(
    effects: Floats, unexplained: Floats, exponents: Floats, first: Ints, second: Ints
) -> Floats:
    """For each feature, the summed bounds as a multiple of the worst pair's; for two classes, their order."""
    if len(first) == 1:
        return -((effects[0] - effects[1]) ** 2) / unexplained
    lead = exponents - exponents.min()
    close = np.flatnonzero(lead < _SETTLED)
    identity = np.eye(len(effects), dtype=np.float32)
    gains = (identity[first[close]] - identity[second[close]]) @ (effects / np.sqrt(8 * unexplained))
    np.square(gains, out=gains)
    np.clip(gains, 0, 40, out=gains)  # Beyond this the exponential underflows, which is slow.
    return np.exp(-lead[close]) @ np.exp(np.negative(gains, out=gains), out=gains)
