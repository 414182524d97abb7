"""Linear discriminant analysis with a shrunken covariance."""

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.signature.classifier import LinearModel


def class_means(Z: Floats, y: Ints, n_classes: int) -> tuple[Floats, Ints]:
    """Shape (n_classes, n_features), zero for an absent class, and the class sizes."""
    return averaging(y, n_classes).astype(Z.dtype) @ Z, np.bincount(y, minlength=n_classes)


def averaging(y: Ints, n_classes: int) -> Floats:
    """The matrix, of shape (n_classes, n_samples), that takes rows to their class means."""
    members = np.arange(n_classes)[:, None] == y
    return members / np.maximum(members.sum(axis=1, keepdims=True), 1)


def within_covariance(Z: Floats, y: Ints, means: Floats, size: int | None = None) -> Floats:
    """The pooled covariance of z-scores, its correlations shrunk the more the fewer samples there are.

    `size` is the number of columns that will be used together, if not all.
    """
    freedom = max(len(y) - len(means), 1)
    deviations = Z - means[y]
    covariance = deviations.T @ deviations / freedom
    variances = covariance.diagonal() + 0.01
    covariance *= freedom / (freedom + 80 + 2 * (size or Z.shape[1]))
    np.fill_diagonal(covariance, variances)
    return covariance


def whitening(Z: Floats, y: Ints, n_classes: int) -> Floats:
    """A map, applied as Z @ map.T, that makes classes round and leaves the mean variance at 1."""
    variances, axes = np.linalg.eigh(within_covariance(Z, y, class_means(Z, y, n_classes)[0]))
    matrix = (axes / np.sqrt(variances + 0.04)) @ axes.T
    return matrix / max(np.sqrt(np.mean((Z @ matrix) ** 2)), 1e-6)


def lda_prefixes(Z: Floats, y: Ints, n_classes: int, held_out: Floats, sizes: list[int]) -> Floats:
    """Log likelihoods of held-out rows under the first k columns, for each k of `sizes`, from one fit."""
    means, _ = class_means(Z, y, n_classes)
    unmix = np.linalg.inv(np.linalg.cholesky(within_covariance(Z, y, means)))
    centres, points = means @ unmix.T, held_out @ unmix.T
    return np.array(
        [points[:, :k] @ centres[:, :k].T - np.sum(centres[:, :k] ** 2, axis=1) / 2 for k in sizes]
    )


def fit_lda(Z: Floats, y: Ints, n_classes: int) -> LinearModel:
    means, _ = class_means(Z, y, n_classes)
    coef = np.linalg.solve(within_covariance(Z, y, means), means.T).T
    return LinearModel(kind="lda", coef=coef.tolist(), intercept=(-np.sum(coef * means, axis=1) / 2).tolist())
