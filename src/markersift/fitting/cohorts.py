"""Training on several cohorts that were measured on different scales."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from markersift.arrays import Floats
from markersift.dataset import Dataset
from markersift.errors import InputError, listing
from markersift.fitting.candidates import Candidates
from markersift.fitting.fit import Fit
from markersift.fitting.profile import class_moments, fit_profile
from markersift.preprocess import choose_log_offset, column_moments
from markersift.recipe import Recipe
from markersift.signature.locked import Signature
from markersift.signature.mix import Mixture, standardised, unit_scores
from markersift.signature.profile import mixed_moments
from markersift.signature.scaling import Scaling, log_scale

_MOST_SHIFT = 0.75
_MOST_SPREAD_RATIO = 2.0
_PROBED_FEATURES = 2000


def scales_differ(data: Dataset, recipe: Recipe) -> bool:
    """Whether the typical feature has another level or spread in some batch than in the largest."""
    assert data.batches is not None
    names, sizes = np.unique(data.batches, return_counts=True)
    X = Candidates.fit(data, recipe).of(data).X[:, :_PROBED_FEATURES]
    values = log_scale(X, choose_log_offset(X, "no" if recipe.reference else recipe.log))
    moments = [column_moments(values[data.batches == name]) for name in names]
    varies, level, spread = moments[sizes.argmax()]
    for size, (own_varies, own_level, own_spread) in zip(sizes, moments, strict=True):
        if (both := varies & own_varies).any():
            shift = np.median(np.abs(own_level - level)[both] / spread[both])
            ratio = np.median(own_spread[both] / spread[both])
            if shift > _MOST_SHIFT + size**-0.5 or max(ratio, 1 / ratio) > _MOST_SPREAD_RATIO + 4 / size:
                return True
    return False


@dataclass(frozen=True, eq=False)
class CohortScale:
    """What takes one cohort's raw values to the common scale."""

    name: str
    features: list[str]
    log_offset: float | None
    center: Floats
    scale: Floats

    @classmethod
    def fit(cls, cohort: Dataset, name: str, recipe: Recipe, *, balanced: bool) -> Self:
        """`balanced` weighs the classes equally, so that a cohort's mix does not move its samples."""
        measured = ~np.isin(cohort.features, recipe.covariates)
        offset = choose_log_offset(cohort.X[:, measured], recipe.log)
        y, n_classes = (cohort.y, cohort.n_classes) if balanced else (0 * cohort.y, 1)
        moments = class_moments(log_scale(cohort.X, offset), y, n_classes)
        center, scale = mixed_moments(*moments, np.full(n_classes, 1 / n_classes))
        scale = np.where(measured & (scale > 1e-9 * (1 + np.abs(center))), scale, 1)
        return cls(name, cohort.features.tolist(), offset, center * measured, scale)

    def adopt(self, signature: Signature) -> Signature:
        """A signature fitted on the common scale, restated for this cohort's raw values."""
        assert signature.profile is not None
        profile, n_markers = signature.profile, len(signature.panel)
        place = {name: j for j, name in enumerate(self.features)}
        columns = [place[name] for name in profile.features]
        center, scale = self.center[columns], self.scale[columns]
        scaling = Scaling(
            log_offset=[
                None if name in signature.covariates else self.log_offset for name in signature.panel
            ],
            center=(center[:n_markers] + scale[:n_markers] * signature.scaling.center).tolist(),
            scale=(scale[:n_markers] * signature.scaling.scale).tolist(),
        )
        moments = {
            "log_offset": self.log_offset,
            "means": (center + scale * profile.means).tolist(),
            "spreads": (scale * profile.spreads).tolist(),
        }
        return signature.model_copy(
            update={"scaling": scaling, "profile": profile.model_copy(update=moments)}
        )


def on_common_scale(data: Dataset, recipe: Recipe, *, balanced: bool) -> tuple[Dataset, CohortScale]:
    """Standardise each batch on itself, and give the largest one's scale.

    With `balanced` this reads labels, so a batch may be scored only after `without_labels`.
    """
    assert data.batches is not None
    if recipe.reference or recipe.normalise != "none":
        raise InputError(
            "The cohorts are on different scales even with --normalise or --reference. Leave that option out, "
            "so that each cohort is standardised on itself, or use --portable."
        )
    names, sizes = np.unique(data.batches, return_counts=True)
    X, scales = data.X.copy(), []
    measured = ~np.isin(data.features, recipe.covariates)
    for name in names:
        own = data.batches == name
        cohort = data.rows(own)
        if lacking := [label for label, n in zip(data.classes, cohort.class_sizes, strict=True) if not n]:
            raise InputError(
                f"The cohorts are on different scales, and {name!r} has no {listing(lacking)}, so its scale "
                "cannot be told from its classes. Use --portable, or keep it for `markersift validate`."
            )
        scales.append(scale := CohortScale.fit(cohort, name, recipe, balanced=balanced))
        X[own] = np.where(
            measured, (log_scale(cohort.X, scale.log_offset) - scale.center) / scale.scale, cohort.X
        )
    return replace(data, X=X), scales[sizes.argmax()]


def without_labels(held_out: Dataset, fit: Fit) -> Dataset:
    """Standardise a held-out cohort for its own estimated mix of classes, as `validate` does.

    Its labels set only each feature's level and spread in `on_common_scale`, and z-scores erase both.
    Any other held-out rows are returned as they are.
    """
    training, recipe = fit.data, fit.recipe
    if not recipe.by_cohort or np.isin(np.asarray(held_out.batches), np.asarray(training.batches)).any():
        return held_out
    profile = fit_profile(training, recipe, fit.signature.panel, landmarks=[])
    values = held_out.X[:, held_out.positions(profile.features)]
    values[:, np.isin(profile.features, recipe.covariates)] = np.nan
    mix = Mixture.of(profile, values).estimate()
    # Matching quantiles is dear, so features that no panel reaches get their moments alone.
    best = fit.ranking.order[: max(fit.choice.size, recipe.largest_size(training.n_classes))]
    measured = ~np.isin(training.features, recipe.covariates)
    best = best[measured[best]]
    means, spreads = class_moments(training.X, training.y, training.n_classes)
    center, scale = mixed_moments(means, spreads, mix)
    X, columns = held_out.X.copy(), held_out.positions(training.features)
    X[:, columns[measured]] = (center + scale * unit_scores(X[:, columns]))[:, measured]
    X[:, columns[best]] = standardised(X[:, columns[best]], means[:, best], spreads[:, best], mix)
    return replace(held_out, X=X)
