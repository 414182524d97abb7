"""Bringing a cohort's values to the training scale, by a route that is chosen without its labels."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from markersift.arrays import Floats
from markersift.errors import InputError
from markersift.preprocess import choose_log_offset
from markersift.signature.mix import Mixture, standardised
from markersift.signature.normalisation import by_rank
from markersift.signature.profile import Profile
from markersift.signature.scaling import log_scale
from markersift.validation import resemblance
from markersift.validation.alignment import MOST_MISSING, Aligned

Route: TypeAlias = Literal["none", "ranks", "rescale", "standardise"]

LEAST_TO_STANDARDISE = 8
_LEAST_LANDMARKS = 20
_LEAST_GAIN = 0.4
_MOST_SHIFT = 0.5
_MOST_SPREAD_RATIO = 2.0
_ONE_CLASS_SHARE = 0.9
_NEAR_PLATFORM = 0.7
_MANY_CLASSES = 6
_ABOVE_ANY_LOG = 100


@dataclass(frozen=True, eq=False)
class Transfer:
    """A cohort on the training scale, with a column for each of the signature's described features.

    Attributes
    ----------
    measured : ndarray
        The same before any step that could bend a feature's own distribution, for effect sizes.
    resemblance : float
        The correlation with training of what the route relies on; NaN if too little was measured to tell.
    doubt : str
        Why the cohort is unlike the training data; empty if it is not.
    """

    route: Route
    reason: str
    values: Floats
    measured: Floats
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
    if not (obstacle := _obstacle(aligned, profile)):
        return _standardised(aligned, profile, "The cohort is on another scale, and may mix classes.")
    if signature.portable:
        return _by_levels(
            plain, f"The cohort {obstacle}, so each sample is scored on its ranks.", values, profile
        )
    if _by_landmarks(aligned, profile) is None and not any(resemblance.row_flags(signature, values)):
        # A few unusual patients, on the panel alone, cannot be told from a slight change of scale.
        unmoved = _by_levels(plain, "There are too few samples and features for any other.", values, profile)
        return replace(unmoved, doubt=unmoved.doubt or "its values are unusual, and may be on another scale")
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
    return Transfer(route, reason, values, values, agreement, doubt)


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
    mapped = standardised(own, np.array(profile.means), np.array(profile.spreads), mix)
    # A marker that barely moves beside the others is at this platform's floor; stretching it would add noise.
    gain = np.ma.masked_invalid(own).std(axis=0) / profile.moments(mix)[1]
    flat = (gain < _LEAST_GAIN * np.ma.median(gain[: profile.n_telling])).filled(False)
    if flat[: len(aligned.signature.panel)].mean() < MOST_MISSING:
        mapped[:, flat] = np.nan
    values = np.where(aligned.is_covariate, aligned.X, mapped)
    agreement = resemblance.of_correlations(mixture, mix)
    doubt = resemblance.doubt(
        agreement, resemblance.LEAST_OF_CORRELATIONS, "the way its features vary together"
    )
    if resemblance.of_cohort_levels(profile, own) < -resemblance.LEAST_OF_LEVELS:
        doubt = "its values run the opposite way, as qPCR cycle numbers do; if so, negate them"
    return Transfer(
        "standardise", reason, values, np.where(aligned.is_covariate, aligned.X, own), agreement, doubt, mix
    )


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


def _obstacle(aligned: Aligned, profile: Profile) -> str:
    """Why standardising would be unsafe, or "". It would split a cohort of one class in two."""
    portable, n_classes = aligned.signature.portable, len(profile.class_sizes)
    if len(aligned.X) < LEAST_TO_STANDARDISE:
        return f"has fewer than {LEAST_TO_STANDARDISE} samples"
    if (values := _by_landmarks(aligned, profile)) is None:
        return ""
    classes, _ = profile.nearest(values, slice(profile.n_telling))
    share = np.bincount(classes).max() / len(classes)
    if n_classes > _MANY_CLASSES and (portable or share > 0.5):
        return "may hold few of the many classes"
    # On a distant platform, levels that all point to one class are as likely to be the platform's doing.
    is_near = resemblance.of_cohort_levels(profile, values) >= _NEAR_PLATFORM
    suspect = portable or (is_near and share >= _ONE_CLASS_SHARE)
    if suspect and not Mixture.of(profile, _on_own_scale(aligned, profile)).is_evident():
        return "shows no sign of a mix of classes"
    return ""
