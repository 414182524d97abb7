"""Models on ranks within each sample, fitted to withstand the errors of another platform.

A platform reads each feature with a bias of its own, and keeps the usual order of the features only in part.
Both are treated as noise on the ranks.
"""

from itertools import chain

import numpy as np

from markersift.arrays import Floats, Ints, Mask
from markersift.dataset import Dataset
from markersift.errors import InputError
from markersift.learners.lda import class_means, within_covariance
from markersift.recipe import Recipe
from markersift.signature.classifier import LinearModel
from markersift.signature.normalisation import Normalisation, by_rank
from markersift.signature.scaling import Scaling

_BASIS = 60
_LEAST_BASIS = 20
_LEAST_FEATURES = 5
_MOST_CANDIDATES = 5000
_MOST_ROWS = 300
_LEAST_SUBCLASS = 25
_FEATURE_NOISE = 0.07
_PROFILE_NOISE = 0.5


def fit_ranks(data: Dataset, recipe: Recipe) -> Normalisation:
    """Rank within a given panel if it is long enough, so that scoring needs nothing else."""
    given = [name for name in recipe.panel if name not in recipe.covariates]
    if len(given) >= _LEAST_BASIS:
        columns = np.sort(data.positions(given))
    else:
        columns = np.flatnonzero(~np.isin(data.features, recipe.exclude + recipe.covariates))[
            :_MOST_CANDIDATES
        ]
    X = data.X[:: -(-data.n_samples // _MOST_ROWS)][:, columns]
    measured = np.mean(np.isnan(X), axis=0) < 0.5
    columns, X = columns[measured], X[:, measured]
    if len(columns) < _LEAST_FEATURES:
        raise InputError(
            f"--portable ranks the features within each sample, which takes at least {_LEAST_FEATURES}, and "
            f"there are {len(columns)}. Leave the option out, and let `validate` standardise each cohort."
        )
    ranks = by_rank(X, X, np.linspace(0, 1, len(columns)))
    order = np.argsort(np.nanmean(ranks, axis=0), kind="stable")
    if len(given) < _LEAST_BASIS:
        order = _steadiest(X, ranks, order)
    return Normalisation(kind="ranks", features=data.features[columns[order]].tolist())


def _steadiest(X: Floats, ranks: Floats, order: Ints) -> Ints:
    """From each stretch of the order, the detected feature whose rank varies least."""
    detected = np.mean(np.fmin.reduce(X, axis=1, keepdims=True) < X, axis=0) >= 0.8
    order = order[detected[order]] if detected.sum() >= _LEAST_BASIS else order
    spread = np.nanstd(ranks, axis=0)
    return np.array([part[spread[part].argmin()] for part in np.array_split(order, min(_BASIS, len(order)))])


def platform_errors(scaling: Scaling, ranked: Mask) -> tuple[Floats, Floats]:
    """In z-scores: each marker's own SD of error, and that of the shift which all share. Covariates have none."""
    scale = np.array(scaling.scale)
    return ranked * _FEATURE_NOISE / scale, ranked * _PROFILE_NOISE * (np.array(scaling.center) - 0.5) / scale


def with_errors(Z: Floats, own: Floats, shared: Floats, seed: int) -> Floats:
    """Each row as some other platform might have read it."""
    draws = np.random.default_rng(seed).normal(size=(1 + Z.shape[1], len(Z))).T
    return Z + draws[:, :1] * shared + draws[:, 1:] * own


def fit_tolerant_lda(Z: Floats, y: Ints, n_classes: int, own: Floats, shared: Floats) -> LinearModel:
    """Discriminant analysis whose covariance includes the errors, as if trained on endless `with_errors`.

    A large class is split into subclasses, since its mean may resemble none of its samples.
    """
    errors = np.diag(own**2) + np.outer(shared, shared)
    points = Z @ _whitening(within_covariance(Z, y, class_means(Z, y, n_classes)[0]) + errors)
    parts = [_subclasses(points, np.flatnonzero(y == k)) for k in range(n_classes)]
    counts, subclass = list(map(len, parts)), np.empty(len(y), int)
    for k, rows in enumerate(chain.from_iterable(parts)):
        subclass[rows] = k
    means, sizes = class_means(Z, subclass, sum(counts))
    coef = np.linalg.solve(within_covariance(Z, subclass, means) + errors, means.T).T
    class_sizes = np.repeat(np.bincount(y, minlength=n_classes), counts)
    intercept = np.log(np.maximum(sizes, 1) / np.maximum(class_sizes, 1)) - np.sum(coef * means, axis=1) / 2
    return LinearModel(kind="lda", coef=coef.tolist(), intercept=intercept.tolist(), subclasses=counts)


def _whitening(covariance: Floats) -> Floats:
    return np.linalg.inv(np.linalg.cholesky(covariance)).T


def _subclasses(points: Floats, rows: Ints) -> list[Ints]:
    """Halve the rows along their widest direction, for as long as they are many."""
    if len(rows) < 2 * _LEAST_SUBCLASS:
        return [rows]
    deviations = points[rows] - points[rows].mean(axis=0)
    along = deviations @ np.linalg.eigh(deviations.T @ deviations)[1][:, -1]
    cut = int(np.clip(np.sum(along < 0), _LEAST_SUBCLASS, len(rows) - _LEAST_SUBCLASS))
    halves = np.split(rows[np.argsort(along, kind="stable")], [cut])
    return [part for half in halves for part in _subclasses(points, half)]
