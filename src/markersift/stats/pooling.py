"""Random-effects meta-analysis."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, expit, ndtr

from markersift.arrays import Floats
from markersift.stats.intervals import Z95, Interval


@dataclass(frozen=True, eq=False)
class Pool:
    """The mean of studies' true effects, and how much they differ.

    Attributes
    ----------
    tau2, q : float
        The variance between studies, and Cochran's Q.
    weights : ndarray of shape (n_studies,)
        Each study's share of the mean.
    """

    mean: float
    error: float
    tau2: float
    q: float
    weights: Floats

    @property
    def interval(self) -> Interval:
        return Interval(self.mean, self.mean - Z95 * self.error, self.mean + Z95 * self.error)

    @property
    def p(self) -> float:
        """Two-sided, against a mean of 0."""
        return float(2 * ndtr(-abs(self.mean) / self.error))

    @property
    def i2(self) -> float:
        freedom = len(self.weights) - 1
        return max(0.0, 1 - freedom / max(self.q, 1e-300)) if freedom else np.nan

    @property
    def heterogeneity_p(self) -> float:
        return float(chdtrc(len(self.weights) - 1, self.q)) if len(self.weights) > 1 else np.nan


def pool(effects: Floats, variances: Floats) -> Pool:
    """DerSimonian and Laird (1986), with the variance between studies truncated at 0."""
    fixed = 1 / variances
    q = float(fixed @ (effects - np.average(effects, weights=fixed)) ** 2)
    excess = q - (len(effects) - 1)
    tau2 = excess / (fixed.sum() - fixed @ fixed / fixed.sum()) if excess > 0 and len(effects) > 1 else 0.0
    weights = 1 / (variances + tau2)
    total = float(weights.sum())
    return Pool(float(weights @ effects) / total, total**-0.5, float(tau2), q, weights / total)


def as_logit(share: Interval) -> tuple[float, float]:
    """The logit of a proportion or an AUC, and its variance.

    The number of trials is the one that gives a proportion this score interval, so it counts patients as the
    interval does. Where there are no hits or no misses, half a trial is added to each.
    """
    far = share.low if share.estimate > 0.5 else share.high
    trials = Z95**2 * far * (1 - far) / (far - share.estimate) ** 2
    hits, misses = trials * share.estimate, trials * (1 - share.estimate)
    if min(hits, misses) < 0.5:
        # Tapered for an AUC just short of 1, which would otherwise outdo a perfect one.
        added = 0.5 - min(hits, misses)
        hits, misses = hits + added, misses + added
    return float(np.log(hits / misses)), 1 / hits + 1 / misses


def from_logit(logit: Interval) -> Interval:
    return Interval(*map(float, expit(logit)))


def false_discovery_rates(p: Floats) -> Floats:
    """Benjamini and Hochberg's adjustment over the values that are not NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[order] * len(order) / np.arange(1, len(order) + 1)
    rates = np.full(len(p), np.nan)
    rates[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return rates
