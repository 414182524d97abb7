"""How much samples and cohorts look like the training data."""

import numpy as np
import pandas as pd

from markersift.arrays import Floats, Names
from markersift.signature.locked import Signature
from markersift.signature.mix import Mixture
from markersift.signature.profile import Profile

LEAST_OF_LEVELS = 0.4
LEAST_OF_CORRELATIONS = 0.2
MISSING, OTHER_SCALE, UNLIKE = "markers missing", "another scale", "unlike training"
_LEAST_FEATURES = 10
_BEYOND_REACH = 1.5
_LEAST_PANEL_REACH = 3.0
_LEAST_LANDMARK_REACH = 1.5


def of_levels(means: Floats, values: Floats) -> Floats:
    """Each row's highest rank correlation with a row of `means`; NaN where it has few values."""
    known = ~np.isnan(values)
    agreements = np.full(len(values), np.nan)
    patterns, which = np.unique(known, axis=0, return_inverse=True)
    for k, columns in enumerate(patterns):
        if columns.sum() >= _LEAST_FEATURES:
            rows = which.ravel() == k
            own = _unit_ranks(values[np.ix_(rows, columns)])
            agreements[rows] = (own @ _unit_ranks(means[:, columns]).T).max(axis=1)
    return agreements


def _unit_ranks(values: Floats) -> Floats:
    ranks = pd.DataFrame(values).rank(axis=1).to_numpy() - (values.shape[1] + 1) / 2
    return ranks / np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-12)


def of_cohort_levels(profile: Profile, values: Floats) -> float:
    """The typical sample's agreement. NaN where levels could not agree, as in log ratios or z-scores."""
    means = np.array(profile.means)
    if means.mean(axis=0).std() < np.median(profile.within):
        return np.nan
    agreements = of_levels(means, values[:: -(-len(values) // 500)])
    return np.nan if np.isnan(agreements).all() else float(np.nanmedian(agreements))


def of_correlations(mixture: Mixture, mix: Floats) -> float:
    """The agreement of the cohort's correlations with training's; NaN where it has few features."""
    return mixture.agreement(mix) if mixture.units.shape[1] >= _LEAST_FEATURES else np.nan


def doubt(agreement: float, least: float, subject: str) -> str:
    return f"{subject} agrees with training at only {agreement:.2f}" if agreement < least else ""


def row_flags(signature: Signature, values: Floats) -> Names:
    """A few words for each doubtful row, and "" for the others. A row's flag depends on that row alone."""
    n_markers = len(signature.panel)
    flags = np.full(len(values), "", object)
    if (profile := signature.profile) and signature.portable:
        # Another platform is what such a signature is for, so only the order of the levels is held against it.
        inputs = np.isin(profile.features, signature.inputs)
        flags[of_levels(np.array(profile.means)[:, inputs], values[:, inputs]) < LEAST_OF_LEVELS] = UNLIKE
    elif profile:
        markers, landmarks = profile.distances(values, n_markers)
        flags[markers > max(_BEYOND_REACH * profile.panel_reach, _LEAST_PANEL_REACH)] = UNLIKE
        flags[landmarks > max(_BEYOND_REACH * profile.landmark_reach, _LEAST_LANDMARK_REACH)] = OTHER_SCALE
    flags[np.isnan(values[:, :n_markers]).mean(axis=1) >= 0.5] = MISSING
    return flags
