"""What can be said of each marker. These figures describe the training table, and claim no accuracy."""

import numpy as np
import pandas as pd

from markersift.arrays import Floats, Ints
from markersift.dataset import Dataset
from markersift.learners.lda import class_means, within_covariance
from markersift.preprocess import fit_preprocessor
from markersift.recipe import Recipe
from markersift.stats.effects import hedges_g

LEAST_CORRELATION = 0.6
LEAST_KEPT = 0.95
_RIVALS = 8
_MOST_SUBSTITUTES = 3
_MOST_ROWS = 2000


def effect_table(Z: Floats, data: Dataset, panel: list[str]) -> pd.DataFrame:
    """Hedges' g of each marker for each class against the rest."""
    return pd.concat(
        [
            pd.DataFrame(
                {"feature": panel, "class": name, "effect": hedges_g(Z[data.y == k], Z[data.y != k])[0]}
            )
            for k, name in enumerate(data.classes)
        ],
        ignore_index=True,
    )


def substitute_table(data: Dataset, recipe: Recipe, panel: list[str]) -> pd.DataFrame:
    """Features that track a marker and, put in its place, keep nearly all of the panel's separation."""
    rng = np.random.default_rng(recipe.seed_for("substitutes"))
    rows = np.sort(rng.permutation(data.n_samples)[:_MOST_ROWS])
    preprocessor, Z = fit_preprocessor(data.X, recipe.log, rows, np.float32)
    names, y = data.features[preprocessor.kept], np.unique(data.y[rows], return_inverse=True)[1]
    inside = np.flatnonzero(np.isin(preprocessor.kept, data.positions(panel)))
    correlations = Z[:, inside].T @ Z / len(Z)
    correlations[:, inside] = 0
    rivals = [_closest(own) for own in correlations]
    columns = np.union1d(inside, np.concatenate([inside, *rivals]))
    separation = _Separation(Z[:, columns].astype(np.float64), y, len(inside))
    place = np.searchsorted(columns, inside)
    whole = separation.of(place)
    found = []
    for k, marker in enumerate(inside):
        kept = [
            separation.of(np.where(place == place[k], columns.searchsorted(j), place)) / whole
            for j in rivals[k]
        ]
        good = [(j, share) for j, share in zip(rivals[k], kept, strict=True) if share >= LEAST_KEPT]
        found += [
            (names[marker], names[j], float(correlations[k, j]), share)
            for j, share in good[:_MOST_SUBSTITUTES]
        ]
    found.sort(key=lambda row: panel.index(row[0]))
    return pd.DataFrame(found, columns=["feature", "substitute", "correlation", "separation_kept"])


def _closest(correlations: Floats) -> Ints:
    close = np.flatnonzero(np.abs(correlations) >= LEAST_CORRELATION)
    return close[np.argsort(-np.abs(correlations[close]), kind="stable")[:_RIVALS]]


class _Separation:
    """The harmonic mean of the Mahalanobis distances between classes, which follows the closest pairs."""

    def __init__(self, Z: Floats, y: Ints, size: int) -> None:
        means, _ = class_means(Z, y, int(y.max()) + 1)
        first, second = np.triu_indices(len(means), 1)
        self.gaps, self.covariance = (means[first] - means[second]).T, within_covariance(Z, y, means, size)

    def of(self, columns: Ints) -> float:
        gaps = self.gaps[columns]
        squared = np.sum(gaps * np.linalg.solve(self.covariance[np.ix_(columns, columns)], gaps), axis=0)
        return float(1 / np.mean((squared + 1e-12) ** -0.5))
