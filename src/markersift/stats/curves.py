"""The numbers behind the ROC, calibration and principal-component figures."""

import numpy as np
import pandas as pd

from markersift.arrays import Floats
from markersift.stats.metrics import Scored
from markersift.stats.probabilities import balancing_weights

_ROC_POINTS = np.linspace(0, 1, 101)


def roc_table(scored: Scored, classes: dict[int, str]) -> pd.DataFrame:
    """Each class against the rest. Folds' curves are averaged, weighted as in the AUC."""
    parts = []
    for k, name in classes.items():
        curves, pairs = [], []
        for fold in np.unique(scored.folds):
            within = scored.folds == fold
            own, p = scored.y[within] == k, scored.probabilities[within, k]
            if own.any() and not own.all():
                cuts = np.unique(p)[::-1]
                false, true = (
                    np.append(0, 1 - np.sort(p[side]).searchsorted(cuts) / side.sum()) for side in (~own, own)
                )
                curves.append(np.interp(_ROC_POINTS + 1e-12, false, true))
                pairs.append(own.sum() * (~own).sum())
        if curves:
            rates = {
                "false_positive_rate": _ROC_POINTS,
                "sensitivity": np.average(curves, axis=0, weights=pairs),
            }
            parts.append(pd.DataFrame({"class": name, **rates}))
    columns = ["class", "false_positive_rate", "sensitivity"]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)


def calibration_table(scored: Scored, prior: Floats, positive: int | None) -> pd.DataFrame:
    """How often a stated probability comes true, with the classes weighted to the prior.

    The probability is that of the positive class, or with more classes that of the likeliest.
    """
    about = scored.probabilities.argmax(axis=1) if positive is None else np.full(len(scored.y), positive)
    stated = scored.probabilities[np.arange(len(about)), about]
    weights = balancing_weights(scored.y) * prior[scored.y]
    n_bins = 5 if scored.n_patients < 300 else 10
    used, bins = np.unique(np.minimum(stated * n_bins, n_bins - 1).astype(int), return_inverse=True)
    mass = np.bincount(bins, weights, len(used))
    return pd.DataFrame(
        {
            "predicted": np.bincount(bins, weights * stated) / mass,
            "observed": np.bincount(bins, weights * (scored.y == about)) / mass,
            "predictions": np.bincount(bins),
        }
    )


def principal_components(Z: Floats) -> tuple[Floats, list[float]]:
    """The first two components' scores and shares of the variance. One column gives a second of zeros."""
    centred = np.pad(Z - Z.mean(axis=0), ((0, 0), (0, max(0, 2 - Z.shape[1]))))
    variances, axes = np.linalg.eigh(centred.T @ centred)
    first_two = axes[:, :-3:-1]
    first_two = first_two * np.sign(first_two[np.abs(first_two).argmax(axis=0), [0, 1]])
    return centred @ first_two, (np.maximum(variances[:-3:-1], 0) / max(variances.sum(), 1e-300)).tolist()
