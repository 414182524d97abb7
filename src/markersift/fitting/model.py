"""Fitting a panel's scaling and classifier."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.dataset import Dataset
from markersift.fitting.portable import fit_tolerant_lda, platform_errors, with_errors
from markersift.learners.lda import fit_lda, whitening
from markersift.learners.logistic import fit_logistic
from markersift.preprocess import choose_log_offset, column_moments
from markersift.recipe import ClassifierName, Recipe
from markersift.signature.classifier import Classifier, squashed
from markersift.signature.scaling import Scaling, log_columns

_MOST_SEARCHED_ROWS = 300


def class_prior(y: Ints, n_classes: int, recipe: Recipe) -> Floats:
    shares = (
        np.maximum(np.bincount(y, minlength=n_classes), 1)
        if recipe.prior == "observed"
        else np.ones(n_classes)
    )
    return shares / shares.sum()


@dataclass(frozen=True, eq=False)
class PanelFit:
    """Some columns, best first, scaled on training rows. A classifier can be fitted on the first k."""

    data: Dataset
    recipe: Recipe
    columns: Ints
    scaling: Scaling
    Z: Floats
    y: Ints
    groups: Ints

    @classmethod
    def on(cls, data: Dataset, recipe: Recipe, columns: Ints, rows: Ints | None = None) -> Self:
        offset = choose_log_offset(data.X, recipe.log, rows)
        offsets = [None if name in recipe.covariates else offset for name in data.features[columns]]
        rows = np.arange(data.n_samples) if rows is None else rows
        X = data.X[np.ix_(rows, columns)]
        _, center, scale = column_moments(log_columns(X, offsets))
        scale = np.where(scale > 1e-12 * np.abs(center), scale, 1.0)
        scaling = Scaling(log_offset=offsets, center=center.tolist(), scale=scale.tolist())
        return cls(data, recipe, columns, scaling, scaling.apply(X), data.y[rows], data.groups[rows])

    def z_scores(self, data: Dataset, rows: Ints) -> Floats:
        """Other rows of a table with the same columns, on this scale, to make choices by.

        A portable model is sized and calibrated for another platform, so these get its errors too.
        """
        Z = self.scaling.apply(data.X[np.ix_(rows, self.columns)])
        if not self.recipe.portable:
            return Z
        return with_errors(
            Z, *self._errors(len(self.columns)), self.recipe.seed_for("held out", int(rows[0]))
        )

    def _errors(self, size: int) -> tuple[Floats, Floats]:
        own, shared = platform_errors(
            self.scaling, ~np.isin(self.data.features[self.columns], self.recipe.covariates)
        )
        return own[:size], shared[:size]

    def classifier(self, name: ClassifierName, size: int) -> Classifier:
        Z, n_classes = np.ascontiguousarray(self.Z[:, :size]), self.data.n_classes
        prior = class_prior(self.y, n_classes, self.recipe)
        if self.recipe.portable:
            tolerant = fit_tolerant_lda(Z, self.y, n_classes, *self._errors(size))
            return Classifier(model=tolerant, prior=prior.tolist())
        if name == "logistic":
            return Classifier(model=fit_logistic(Z, self.y, n_classes), prior=prior.tolist())
        Z = squashed(Z)
        if name == "lda":
            return Classifier(model=fit_lda(Z, self.y, n_classes), prior=prior.tolist(), squash=True)
        from markersift.learners.rbf import fit_rbf  # Loads the compiler, which most runs do not need.

        matrix = whitening(Z, self.y, n_classes)
        search = self.recipe.method == "svm-rfe" and len(Z) <= _MOST_SEARCHED_ROWS
        # Trained to a lopsided prior, an SVM's values are flat across the commoner of two classes, and no
        # sigmoid calibrates them.
        shares = np.full(2, 0.5) if n_classes == 2 else prior
        model = fit_rbf(Z @ matrix.T, self.y, self.groups, shares, self.recipe.seed_for("rbf"), search=search)
        return Classifier(model=model, prior=prior.tolist(), squash=True, whitening=matrix.tolist())

    def log_likelihoods(self, name: ClassifierName, sizes: list[int], held_out: Floats) -> Floats:
        """Shape (n_sizes, n_held_out, n_classes), from a classifier on the first columns for each size."""
        return np.array([self.classifier(name, k).log_likelihoods(held_out[:, :k]) for k in sizes])
