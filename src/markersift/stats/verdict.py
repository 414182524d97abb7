"""Whether an accuracy is evidence of a signal."""

from typing import Literal, TypeAlias

from markersift.arrays import Ints
from markersift.stats.intervals import balanced_sample_size, wilson

Verdict: TypeAlias = Literal["signal", "borderline", "no evidence"]

# Cross-validated predictions share training rows, so they vary about twice as much as independent ones.
CROSS_VALIDATION = 2.0


def verdict_of(balanced_accuracy: float, patients: Ints) -> Verdict:
    """Compare the interval with chance: with its variance doubled for a signal, undoubled for a hint."""
    n, chance = balanced_sample_size(patients), 1 / (patients > 0).sum()
    if wilson(balanced_accuracy, n / CROSS_VALIDATION).low > chance:
        return "signal"
    return "borderline" if wilson(balanced_accuracy, n).low > chance else "no evidence"
