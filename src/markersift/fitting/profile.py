"""Summarising the training samples for the signature's `Profile`."""

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.dataset import Dataset
from markersift.preprocess import choose_log_offset, fit_preprocessor
from markersift.recipe import Recipe
from markersift.signature.profile import Profile
from markersift.signature.scaling import log_columns

_TELLING = 60
_LANDMARKS = 150
_FACTORS = 10
_MOST_ROWS_PER_CLASS = 200
_SHRINKAGE_SAMPLES = 3


def fit_profile(
    data: Dataset, recipe: Recipe, panel: list[str], landmarks: list[str] | None = None
) -> Profile:
    """`data` is normalised but not logged. By default the landmarks are picked from it."""
    offset = choose_log_offset(data.X, recipe.log)
    members = [np.flatnonzero(data.y == k) for k in range(data.n_classes)]
    rows = np.concatenate([own[:: -(-len(own) // _MOST_ROWS_PER_CLASS)] for own in members])
    telling, spread_out = _pick_features(data, recipe, rows)
    first = list(dict.fromkeys([*panel, *telling]))
    features = list(dict.fromkeys([*first, *(spread_out if landmarks is None else landmarks)]))
    offsets = [None if name in recipe.covariates else offset for name in features]
    values = log_columns(data.X[:, data.positions(features)], offsets)
    means, spreads = class_moments(values, data.y, data.n_classes)
    deviations = np.nan_to_num((values - means[data.y]) / spreads[data.y])[rows]
    profile = Profile(
        features=features,
        n_telling=len(first),
        log_offset=offset,
        skewed=offset is None and choose_log_offset(data.X, "auto") is not None,
        class_sizes=data.class_sizes.tolist(),
        means=means.tolist(),
        spreads=spreads.tolist(),
        loadings=_loadings(deviations).round(4).tolist(),
    )
    reaches = np.quantile(profile.distances(values[rows], len(panel)), 0.99, axis=1).tolist()
    return profile.model_copy(update=dict(zip(("panel_reach", "landmark_reach"), reaches, strict=True)))


def class_moments(values: Floats, y: Ints, n_classes: int) -> tuple[Floats, Floats]:
    """Means and SDs of shape (n_classes, n_features). A small class's SDs lean on the pooled ones."""
    known = ~np.isnan(values)
    members = (np.arange(n_classes)[:, None] == y).astype(float)
    counts, filled = members @ known, np.nan_to_num(values)
    overall = filled.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    means = np.where(counts > 0, members @ filled / np.maximum(counts, 1), overall)
    squares = members @ np.nan_to_num(values - means[y]) ** 2
    freedom = np.maximum(counts - 1, 0)
    pooled = squares.sum(axis=0) / np.maximum(freedom.sum(axis=0), 1) + 1e-4 * means.var(axis=0) + 1e-24
    return means, np.sqrt((squares + _SHRINKAGE_SAMPLES * pooled) / (freedom + _SHRINKAGE_SAMPLES))


def _pick_features(data: Dataset, recipe: Recipe, rows: Ints) -> tuple[list[str], list[str]]:
    """The features that best follow each class, and others at even steps through the levels."""
    preprocessor, Z = fit_preprocessor(data.X, recipe.log, rows, np.float32)
    names, y = data.features[preprocessor.kept], data.y[rows]
    measured = ~np.isin(names, recipe.covariates)
    means = np.array([Z[y == k].mean(axis=0) for k in range(data.n_classes)])
    # As in SAM, the added constant passes over features that vary little, which another platform would lose.
    lifts = (
        (means - means.mean(axis=0))
        * preprocessor.scale
        / (preprocessor.scale + np.median(preprocessor.scale))
    )
    places = np.argsort(np.argsort(-lifts * measured, axis=1, kind="stable"), axis=1).min(axis=0)
    telling = np.argsort(places, kind="stable")[: min(max(_TELLING, 4 * data.n_classes), len(names) // 2)]
    # A feature that sits at the detection limit in most samples says little about a scale.
    detected = np.mean(Z.min(axis=0) < Z, axis=0) >= 0.5
    others = np.setdiff1d(np.flatnonzero(measured & detected), telling)
    others = others[np.argsort(preprocessor.center[others], kind="stable")]
    steps = np.linspace(0, len(others) - 1, min(_LANDMARKS, len(others))).astype(int)
    return names[telling[measured[telling]]].tolist(), names[others[steps]].tolist()


def _loadings(deviations: Floats) -> Floats:
    deviations = deviations / np.maximum(np.linalg.norm(deviations, axis=0), 1e-12)
    _, lengths, axes = np.linalg.svd(deviations, full_matrices=False)
    # Few samples give chance correlations, so those are shrunk.
    loadings = axes[:_FACTORS].T * lengths[:_FACTORS] * np.sqrt(len(deviations) / (len(deviations) + 10))
    return loadings * np.sign(loadings.sum(axis=0))
