"""Standardising a cohort without its labels, when its mix of classes is not that of training.

Plain z-scores put the cohort's mean where the training mean was, which moves every sample if the mix differs.
Here the cohort gets the moments that training would have had under the cohort's own mix. That mix is a fixed
point: standardise under it, sort the samples into classes, and count.
"""

from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist
from typing import Self

import numpy as np
import pandas as pd

from markersift.arrays import Floats, Ints
from markersift.signature.profile import Profile, mixed_moments
from markersift.stats.probabilities import softmax

_GRID = 200
_STEPS = 50
_PRIOR_SAMPLES = 2.0
_PLATFORM_NOISE = 1.0
_MOST_CLASSES_FOR_PAIRS = 6
_LEAST_CLUSTER = 2


def unit_scores(values: Floats) -> Floats:
    """Each column's z-scores over its known values; NaN for a column that does not vary."""
    known = np.ma.masked_invalid(values)
    mean, spread = known.mean(axis=0).filled(np.nan), known.std(axis=0).filled(0)
    return (values - mean) / np.where(spread > 1e-9 * np.abs(mean), spread, np.nan)


def standardised(values: Floats, means: Floats, spreads: Floats, mix: Floats) -> Floats:
    """Each column moved to the distribution of a mixture of normal classes; NaN if it does not vary.

    `means` and `spreads` have shape (n_classes, n_features). Matching moments keeps the gaps between samples,
    and matching quantiles undoes a platform's squeezing of values near its floor. This takes the mean of both.
    """
    mean, spread = mixed_moments(means, spreads, mix)
    return (mean + spread * unit_scores(values) + _by_quantile(values, means, spreads, mix)) / 2


def _by_quantile(values: Floats, means: Floats, spreads: Floats, mix: Floats) -> Floats:
    shares = (pd.DataFrame(values).rank().to_numpy() - 0.5) / np.maximum(np.sum(~np.isnan(values), axis=0), 1)
    normal = np.array([NormalDist().inv_cdf((k + 0.5) / _GRID) for k in range(_GRID)])
    weights = np.repeat(mix, _GRID) / _GRID
    mapped = np.full(values.shape, np.nan)
    for j in np.flatnonzero(np.fmax.reduce(values) > np.fmin.reduce(values)):
        points = (means[:, j, None] + spreads[:, j, None] * normal).ravel()
        order = np.argsort(points)
        mapped[:, j] = np.interp(shares[:, j], np.cumsum(weights[order]) - weights[order] / 2, points[order])
    return mapped


@dataclass(frozen=True, eq=False)
class Mixture:
    """A cohort's z-scores on the features that follow the class, beside the training moments of those.

    Attributes
    ----------
    units : ndarray of shape (n_samples, n_features)
    means, spreads : ndarray of shape (n_classes, n_features)
    within : ndarray of shape (n_features, n_features)
        The covariance within a class.
    axes : ndarray of shape (n_features, n_axes)
        The discriminant directions, along which a class has unit variance.
    """

    units: Floats
    means: Floats
    spreads: Floats
    within: Floats
    axes: Floats

    @classmethod
    def of(cls, profile: Profile, values: Floats) -> Self:
        """`values` has a column for each of the profile's features, on any scale."""
        units = unit_scores(values[:, : profile.n_telling])
        columns: Ints = np.flatnonzero(np.mean(np.isnan(units), axis=0) < 0.5)
        means, within = np.array(profile.means)[:, columns], profile.within_covariance(columns)
        # Another platform measures each feature with errors of its own, which training never saw.
        noise = _PLATFORM_NOISE * np.diag(profile.moments(profile.balanced)[1][columns] ** 2)
        whitening = np.linalg.inv(np.linalg.cholesky(within + noise)).T
        directions = np.linalg.svd((means - means.mean(axis=0)) @ whitening, full_matrices=False)[2]
        axes = whitening @ directions[: len(means) - 1].T
        return cls(
            np.nan_to_num(units[:, columns]), means, np.array(profile.spreads)[:, columns], within, axes
        )

    def _points(self, mix: Floats) -> tuple[Floats, Floats]:
        """The samples and the class means along the axes, if the cohort has this mix."""
        mean, spread = mixed_moments(self.means, self.spreads, mix)
        points, centres = self.units @ (spread[:, None] * self.axes), (self.means - mean) @ self.axes
        # Features that fail on this platform shrink the sum of them all. Left so, the count would run away
        # to whichever class was ahead.
        expected = mix @ np.sum(centres**2, axis=1) + self.axes.shape[1]
        return points * np.sqrt(expected / max(np.sum(points**2) / len(points), 1e-12)), centres

    def memberships(self, mix: Floats) -> Floats:
        """Shape (n_samples, n_classes). Equal priors keep the count near balance where the signal is weak."""
        points, centres = self._points(mix)
        return softmax(points @ centres.T - np.sum(centres**2, axis=1) / 2)

    def settled(self, mix: Floats) -> Floats:
        """The fixed point from this start."""
        for _ in range(_STEPS):
            counts = self.memberships(mix).sum(axis=0) + _PRIOR_SAMPLES / len(mix)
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
        seen = self.units.T @ self.units / len(self.units)
        return seen[pairs], (covariance / np.outer(spread, spread))[pairs]

    def misfit(self, mix: Floats) -> float:
        return float(np.sum(np.subtract(*self.correlations(mix)) ** 2))

    def agreement(self, mix: Floats) -> float:
        """The cosine between the two sets of `correlations`, which a platform's weakening of all leaves alone."""
        seen, expected = self.correlations(mix)
        return float(seen @ expected / max(np.linalg.norm(seen) * np.linalg.norm(expected), 1e-12))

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

    def is_evident(self) -> bool:
        """Whether the features vary together as in a mix of classes, or the samples fall into clusters."""
        mix = self.estimate()
        single = np.eye(len(mix))[0]
        # The outliers of one class cluster too, but do not give it the correlations of a mix.
        is_clustered = self._clustering(mix) > 0 and self.agreement(mix) > self.agreement(single)
        return is_clustered or self.misfit(mix) < self.misfit(single)

    def _clustering(self, mix: Floats) -> float:
        """A sample's gain in log likelihood from its class, less the costs of naming and of fitting it."""
        points, classes = self._points(mix)[0], self.memberships(mix).argmax(axis=1)
        groups = [points[classes == k] for k in np.unique(classes)]
        sizes = np.array([len(group) for group in groups])
        if np.sum(sizes >= _LEAST_CLUSTER) < 2:
            return -np.inf
        left = sum(len(group) * group.var(axis=0) for group in groups) / max(len(points) - len(groups), 1)
        shares = sizes / len(points)
        gain = np.sum(np.log((points.var(axis=0, ddof=1) + 1e-12) / (left + 1e-12))) / 2
        # As in Akaike's criterion, for a second mean and its share. A few samples would often cluster by chance.
        return float(gain + shares @ np.log(shares) - 2 / len(points))
