"""Bringing a cohort's values to the training scale, by a route that is chosen without its labels."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from markersift.arrays import Floats
from markersift.errors import InputError
from markersift.preprocess import choose_log_offset
from markersift.signature.mix import Mixture, unit_scores
from markersift.signature.normalisation import by_rank
from markersift.signature.profile import Profile
from markersift.signature.scaling import log_scale
from markersift.validation import resemblance
from markersift.validation.alignment import Aligned

Route: TypeAlias = Literal["none", "ranks", "rescale", "standardise"]

LEAST_TO_STANDARDISE = 8
_LEAST_LANDMARKS = 20
_MOST_SHIFT = 0.5
_MOST_SPREAD_RATIO = 2.0
_ONE_CLASS_SHARE = 0.9
_ABOVE_ANY_LOG = 100


@dataclass(frozen=True, eq=False)
class Transfer:
    """A cohort on the training scale, with a column for each of the signature's described features.

    Attributes
    ----------
    resemblance : float
        The correlation with training of what the route relies on; NaN if too little was measured to tell.
    doubt : str
        Why the cohort is unlike the training data; empty if it is not.
    """

    route: Route
    reason: str
    values: Floats
    resemblance: float = np.nan
    doubt: str = ""
    mix: Floats | None = None


def transfer(aligned: Aligned, wanted: str = "auto") -> Transfer:
    """Take the route that assumes least about the cohort, among those that suit it."""
    signature, values = aligned.signature, aligned.values()
    if (profile := signature.profile) is None:
        raise InputError(
            "This signature holds no profile of its training samples, so no cohort can be compared with them. "
            "Use the signature.json that `markersift discover` or `evaluate` writes."
        )
    plain: Route = "ranks" if signature.portable else "none"
    if wanted == "standardise":
        return _standardised(aligned, profile, "It was asked for.")
    if wanted == "rescale":
        return _rescaled(aligned, profile, "It was asked for.")
    if wanted == "none":
        return _by_levels(plain, "No other transfer was asked for.", values, profile)
    if on_training_scale(aligned, values):
        return _by_levels(plain, "The values are on the training scale.", values, profile)
    if len(values) < LEAST_TO_STANDARDISE:
        obstacle = f"has fewer than {LEAST_TO_STANDARDISE} samples"
    elif _is_one_class(aligned, profile):
        obstacle = "seems to hold one class"
    else:
        return _standardised(aligned, profile, "The cohort is on another scale, and seems to mix classes.")
    if signature.portable:
        return _by_levels(
            plain, f"The cohort {obstacle}, so each sample is scored on its ranks.", values, profile
        )
    return _rescaled(
        aligned, profile, f"The cohort is on another scale and {obstacle}, so each sample is rescaled alone."
    )


def on_training_scale(aligned: Aligned, values: Floats) -> bool:
    """Whether the samples scatter about the training classes as the training samples did."""
    profile, n_markers = aligned.signature.profile, len(aligned.signature.panel)
    assert profile is not None
    values = np.where(aligned.is_covariate, np.nan, values)
    classes, deviations = profile.nearest(values, slice(None))
    known = np.ma.masked_invalid(deviations)
    shifts = np.abs(known.mean(axis=0))
    allowed = _MOST_SHIFT + np.sqrt(1 / len(values) + np.mean(1 / np.array(profile.class_sizes)[classes]))
    # A few markers' mean is noisier than many features', and selection has flattered their class means.
    if np.ma.median(shifts) > 0.67 * allowed or np.sqrt(np.mean(shifts[:n_markers] ** 2)) > allowed + 0.25:
        return False
    ratio = np.ma.median(np.ma.masked_invalid(values).std(axis=0) / profile.within) if len(values) > 1 else 1
    too_wide = np.ma.median(known.std(axis=0)) > _MOST_SPREAD_RATIO
    return not (too_wide or (len(values) >= LEAST_TO_STANDARDISE and ratio < 1 / _MOST_SPREAD_RATIO))


def _by_levels(route: Route, reason: str, values: Floats, profile: Profile) -> Transfer:
    agreement = resemblance.of_cohort_levels(profile, values)
    doubt = resemblance.doubt(agreement, resemblance.LEAST_OF_LEVELS, "the order of its features' levels")
    return Transfer(route, reason, values, agreement, doubt)


def _on_own_scale(aligned: Aligned, profile: Profile) -> Floats:
    """Normalised as in training, but logged according to the cohort's own values."""
    X, normalisation = np.where(aligned.is_covariate, np.nan, aligned.X), aligned.signature.normalisation
    if normalisation and normalisation.kind == "ranks":
        return normalisation.apply(X, aligned.basis)
    # A few columns may not show their skew, but their size gives them away.
    is_raw = np.nan_to_num(np.fmax.reduce(X, axis=None)) > _ABOVE_ANY_LOG and profile.log_offset is not None
    offset = choose_log_offset(X, "no" if profile.skewed else "yes" if is_raw else "auto")
    if normalisation and normalisation.kind == "reference":
        return normalisation.model_copy(update={"log_offset": offset}).apply(X, aligned.basis)
    return log_scale(normalisation.apply(X, aligned.basis) if normalisation and offset else X, offset)


def _standardised(aligned: Aligned, profile: Profile, reason: str) -> Transfer:
    if len(aligned.X) < LEAST_TO_STANDARDISE:
        raise InputError(
            f"Standardising takes at least {LEAST_TO_STANDARDISE} samples, and there are {len(aligned.X)}. "
            "Leave --transfer out, or use a signature from `discover --portable`."
        )
    own = _on_own_scale(aligned, profile)
    mixture = Mixture.of(profile, own)
    mix = mixture.estimate()
    mean, spread = profile.moments(mix)
    values = np.where(aligned.is_covariate, aligned.X, mean + spread * unit_scores(own))
    agreement = resemblance.of_correlations(mixture, mix)
    doubt = resemblance.doubt(
        agreement, resemblance.LEAST_OF_CORRELATIONS, "the way its features vary together"
    )
    if resemblance.of_cohort_levels(profile, own) < -resemblance.LEAST_OF_LEVELS:
        doubt = "its values run the opposite way, as qPCR cycle numbers do; if so, negate them"
    return Transfer("standardise", reason, values, agreement, doubt, mix)


def _by_landmarks(aligned: Aligned, profile: Profile) -> Floats | None:
    """Each sample alone, with its quantiles among the landmarks matched to training's. None if too few."""
    if aligned.signature.portable:
        return aligned.values()
    own = _on_own_scale(aligned, profile)
    landmarks = own[:, profile.n_telling :]
    if np.count_nonzero(~np.isnan(landmarks).all(axis=0)) < _LEAST_LANDMARKS:
        return None
    mean, spread = (each[profile.n_telling :] for each in profile.moments(profile.balanced))
    # One sample's values are spread more widely than the features' means are.
    levels = mean.mean() + (mean - mean.mean()) * np.sqrt(1 + np.mean(spread**2) / max(mean.var(), 1e-12))
    return np.where(aligned.is_covariate, aligned.X, by_rank(own, landmarks, levels))


def _rescaled(aligned: Aligned, profile: Profile, reason: str) -> Transfer:
    if (values := _by_landmarks(aligned, profile)) is None:
        raise InputError(
            f"The table is on another scale. Rescaling takes {_LEAST_LANDMARKS} of the training table's features "
            f"beyond the panel, and standardising takes {LEAST_TO_STANDARDISE} samples. Give the whole table, use "
            "a signature from `discover --portable`, or score the values as they are with --transfer none."
        )
    return _by_levels("rescale", reason, values, profile)


def _is_one_class(aligned: Aligned, profile: Profile) -> bool:
    """Standardising one class would split it in two. It shows as levels of one class, and no sign of a mix."""
    values = _by_landmarks(aligned, profile)
    if values is None:
        return False
    if aligned.signature.portable and len(profile.class_sizes) > 2:
        return not Mixture.of(profile, values).is_evident()
    if not resemblance.of_cohort_levels(profile, values) >= resemblance.LEAST_OF_LEVELS:
        return False
    classes, _ = profile.nearest(values, slice(profile.n_telling))
    if np.bincount(classes).max() < _ONE_CLASS_SHARE * len(classes):
        return False
    return not Mixture.of(profile, _on_own_scale(aligned, profile)).is_evident()
