"""Standardising a cohort without its labels, when its mix of classes is not that of training.

Plain z-scores put the cohort's mean where the training mean was, which moves every sample if the mix differs.
Here the cohort gets the moments that training would have had under the cohort's own mix. That mix is a fixed
point: standardise under it, sort the samples into classes, and count.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.signature.profile import Profile, mixed_moments
from markersift.stats.probabilities import softmax

_STEPS = 50
_PRIOR_SAMPLES = 2.0
_PLATFORM_NOISE = 1.0
_MOST_CLASSES_FOR_PAIRS = 6


def unit_scores(values: Floats) -> Floats:
    """Each column's z-scores over its known values; NaN for a column that does not vary."""
    known = np.ma.masked_invalid(values)
    mean, spread = known.mean(axis=0).filled(np.nan), known.std(axis=0).filled(0)
    return (values - mean) / np.where(spread > 1e-9 * np.abs(mean), spread, np.nan)


@dataclass(frozen=True, eq=False)
class Mixture:
    """A cohort's z-scores on the features that follow the class, beside the training moments of those."""

    units: Floats
    means: Floats
    spreads: Floats
    within: Floats
    whitening: Floats
    columns: Ints

    @classmethod
    def of(cls, profile: Profile, values: Floats) -> Self:
        """`values` has a column for each of the profile's features, on any scale."""
        units = unit_scores(values[:, : profile.n_telling])
        columns = np.flatnonzero(np.mean(np.isnan(units), axis=0) < 0.5)
        # Another platform measures each feature with errors of its own, which training never saw.
        within = profile.within_covariance(columns)
        covariance = within + _PLATFORM_NOISE * np.diag(profile.moments(profile.balanced)[1][columns] ** 2)
        return cls(
            np.nan_to_num(units[:, columns]),
            np.array(profile.means)[:, columns],
            np.array(profile.spreads)[:, columns],
            within,
            np.linalg.inv(np.linalg.cholesky(covariance)).T,
            columns,
        )

    def log_likelihoods(self, mix: Floats) -> Floats:
        """Shape (n_samples, n_classes), up to a constant in each row."""
        mean, spread = mixed_moments(self.means, self.spreads, mix)
        centres = (self.means - mean) @ self.whitening
        return self.units @ (spread[:, None] * (self.whitening @ centres.T)) - np.sum(centres**2, axis=1) / 2

    def settled(self, mix: Floats) -> Floats:
        """The fixed point from this start. Counting under equal priors keeps a weak signal near balance."""
        for _ in range(_STEPS):
            counts = softmax(self.log_likelihoods(mix)).sum(axis=0) + _PRIOR_SAMPLES / len(mix)
            mix, last = counts / counts.sum(), mix
            if np.abs(mix - last).max() < 1e-4:
                break
        return mix

    def correlations(self, mix: Floats) -> tuple[Floats, Floats]:
        """Of each pair of features: in the cohort, and in training if that had this mix."""
        gaps = self.means - mix @ self.means
        covariance = self.within + gaps.T * mix @ gaps
        spread = np.sqrt(covariance.diagonal())
        pairs = np.triu_indices(len(spread), 1)
        return (self.units.T @ self.units)[pairs] / len(self.units), (covariance / np.outer(spread, spread))[
            pairs
        ]

    def misfit(self, mix: Floats) -> float:
        return float(np.sum(np.subtract(*self.correlations(mix)) ** 2))

    def is_evident(self) -> bool:
        """Whether the features vary together more as in a mix of classes than as within one."""
        return self.misfit(self.estimate()) < self.misfit(np.eye(len(self.means))[0])

    def estimate(self) -> Floats:
        """The cohort's share of each class."""
        n_classes = len(self.means)
        starts = [np.full(n_classes, 1 / n_classes)]
        if 2 < n_classes <= _MOST_CLASSES_FOR_PAIRS:
            # A cohort often lacks some classes, and the way there from balance may be blocked.
            starts += [
                np.bincount(pair, minlength=n_classes) / 2 for pair in combinations(range(n_classes), 2)
            ]
        return min(map(self.settled, starts), key=self.misfit)
