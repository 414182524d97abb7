"""How well predictions match the truth, with intervals that count patients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.splits import patients_per_class
from markersift.stats.intervals import (
    UNDEFINED,
    Z95,
    Interval,
    auc_variance,
    balanced_sample_size,
    score_interval,
    wilson,
)
from markersift.stats.probabilities import balancing_weights, brier_losses
from markersift.stats.verdict import CROSS_VALIDATION, Verdict, verdict_of


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)


@dataclass(frozen=True, eq=False)
class Scored:
    """Predictions for samples that the model never saw. A sample appears once in each repeat.

    Attributes
    ----------
    y, calls, groups : ndarray of shape (n_predictions,)
    probabilities : ndarray of shape (n_predictions, n_classes)
    folds : ndarray of shape (n_predictions,)
        Which model made the prediction. Only one model's probabilities are compared for the AUC.
    inflation : float
        The factor on every variance: 2 for cross-validation, 1 for an independent cohort.
    """

    y: Ints
    calls: Ints
    probabilities: Floats
    groups: Ints
    folds: Ints
    inflation: float = CROSS_VALIDATION

    @property
    def n_classes(self) -> int:
        return self.probabilities.shape[1]

    @cached_property
    def patients(self) -> Ints:
        return patients_per_class(self.y, self.groups, self.n_classes)

    @cached_property
    def n_patients(self) -> int:
        return len(np.unique(self.groups))

    @cached_property
    def confusion(self) -> Ints:
        """True classes in rows, calls in columns."""
        cells = np.bincount(self.y * self.n_classes + self.calls, minlength=self.n_classes**2)
        return cells.reshape(self.n_classes, self.n_classes)

    @cached_property
    def recalls(self) -> Floats:
        return _ratio(self.confusion.diagonal(), self.confusion.sum(axis=1))

    def accuracy(self) -> Interval:
        return wilson(self.confusion.trace() / len(self.y), self.n_patients / self.inflation)

    def balanced_accuracy(self) -> Interval:
        return wilson(float(np.nanmean(self.recalls)), balanced_sample_size(self.patients) / self.inflation)

    def verdict(self) -> Verdict:
        return verdict_of(self.balanced_accuracy().estimate, self.patients)

    def class_aucs(self) -> Floats:
        """Each class against the rest, over the pairs of samples that share a fold."""
        wins, pairs = np.zeros((2, self.n_classes))
        for fold in np.unique(self.folds):
            within = self.folds == fold
            y, probabilities = self.y[within], self.probabilities[within]
            for k in np.unique(y):
                own, rest = probabilities[y == k, k], np.sort(probabilities[y != k, k])
                wins[k] += (rest.searchsorted(own, "left").sum() + rest.searchsorted(own, "right").sum()) / 2
                pairs[k] += len(own) * len(rest)
        return _ratio(wins, pairs)

    def auc(self) -> Interval:
        aucs = self.class_aucs()
        sizes = self.patients[~np.isnan(aucs)]
        if len(sizes) < 2:
            return UNDEFINED

        def variance(auc: float) -> float:
            # The K one-against-rest areas have K - 1 degrees of freedom: with two classes they are one.
            each = [auc_variance(auc, size, sizes.sum() - size) for size in sizes]
            return self.inflation * float(np.mean(each)) / (len(sizes) - 1)

        return score_interval(float(np.nanmean(aucs)), variance)

    def mcc(self) -> Interval:
        """Matthews' correlation, with Wilson's interval on (1 + MCC) / 2."""
        shares = self.confusion / len(self.y)
        truth, called = shares.sum(axis=1), shares.sum(axis=0)
        spread = (1 - truth @ truth) * (1 - called @ called)
        mcc = np.clip((shares.trace() - truth @ called) / np.sqrt(spread), -1, 1) if spread > 1e-12 else 0.0
        halved = wilson((1 + mcc) / 2, balanced_sample_size(self.patients) / self.inflation)
        return Interval(*(2 * value - 1 for value in halved))

    def brier(self) -> Interval:
        """The class-balanced Brier score, with Wilson's interval on half of it."""
        brier = balancing_weights(self.y) @ brier_losses(self.probabilities, self.y)
        halved = wilson(float(np.clip(brier / 2, 0, 1)), balanced_sample_size(self.patients) / self.inflation)
        return Interval(*(2 * value for value in halved))

    def for_class(self, k: int) -> dict[str, Interval]:
        """One class against the rest."""
        own, called = self.y == k, self.calls == k
        cases = {
            "sensitivity": (own, called),
            "specificity": (~own, ~called),
            "ppv": (called, own),
            "npv": (~called, ~own),
        }
        return {name: self._share(among, hit) for name, (among, hit) in cases.items()}

    def _share(self, among: Ints, hit: Ints) -> Interval:
        if not among.any():
            return UNDEFINED
        # A patient counts once in each of its classes, and in part if its call varies between repeats.
        units = self.groups * self.n_classes + self.y
        n = np.sum(1 / np.bincount(units)[units[among]])
        return wilson(hit[among].mean(), n / self.inflation)

    def metrics(self, positive: int | None = None) -> dict[str, Interval]:
        """Every overall metric; with a positive class, also those of detecting it."""
        return {
            "accuracy": self.accuracy(),
            "balanced_accuracy": self.balanced_accuracy(),
            "auc": self.auc(),
            "mcc": self.mcc(),
            "brier": self.brier(),
        } | ({} if positive is None else self.for_class(positive))

    def gain_over(self, baseline: "Scored") -> Interval:
        """Balanced accuracy less that of other calls for the same samples."""
        weights = balancing_weights(self.y)
        gains = (self.calls == self.y).astype(float) - (baseline.calls == self.y)
        gain = float(weights @ gains)
        variance = np.sum(np.bincount(self.groups, weights * (gains - gain)) ** 2)
        half = Z95 * float(np.sqrt(self.inflation * variance))
        return Interval(gain, max(gain - half, -1), min(gain + half, 1))
